#pragma once

#include <string>

#include "base/files.hpp"
#include "recording/recording.hpp"

namespace kerntime {

// The caller commits the output.
void write_recording(const recording& recorded, output& file);

// Reads a truncated file as far as it is whole. Throws on a damaged, foreign or newer one.
recording read_recording(input& file);
inline recording read_recording(const std::string& path) {
  input file(path);
  return read_recording(file);
}

// What makes a recording unsafe to analyse, or "" if every index and time in it is in range.
std::string find_inconsistency(const recording& recorded);

}  // namespace kerntime
