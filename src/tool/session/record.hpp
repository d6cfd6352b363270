#pragma once

#include "recording/stored_run.hpp"
#include "session/calibration.hpp"
#include "session/child.hpp"
#include "session/launcher.hpp"

namespace kerntime {

struct record_request {
  std::vector<std::string> command;
  recorder_settings recorder;
  bool keep_source = true;  // the few lines that each timer spans
  bool silent = false;      // the program's streams are /dev/null
  std::optional<job_place> place;
  std::string output = {};  // where the caller will save it, if anywhere
  calibrating calibrates = calibrating::off;
};

struct recorded_run {
  std::unique_ptr<stored_run> stored;
  bool is_in_output = false;  // whole, though as a journal, which saving makes more compact
};

// The library that is loaded into a recorded program.
std::filesystem::path find_recorder();

// Runs the program under the recorder. `told` hears of the work that is left when it has ended.
recorded_run record(const record_request& request, const held_signals& signals,
                    const progress_report& told = {});

// Records a stretch of the parent process, which loads the recorder itself. That reads the spool's
// folder from this one's standard output, and ends the stretch with a byte on its standard input.
recorded_run record_parent(const record_request& request);

// The caller commits the output.
void write_recording(const stored_run& stored, output& file);

}  // namespace kerntime
