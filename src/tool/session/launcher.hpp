#pragma once

#include <optional>
#include <string>

#include "recording/recording.hpp"

namespace kerntime {

// This process's place in a job of mpirun, srun, torchrun or the like, from the environment.
// `pattern` is the name that the user gave for the recording.
std::optional<job_place> find_job_place(const std::string& pattern);

// Replaces %r with the rank, %h with the host, %p with this process's id, and %% with %. Throws if
// the name needs a rank that is not known, or if the job's ranks would all write to it.
std::string recording_path(const std::string& pattern, const std::optional<job_place>& place);

// The shell pattern that matches every rank's file.
std::string every_recording(const std::string& pattern);

}  // namespace kerntime
