#pragma once

#include <string_view>

// Each takes any bytes as a file, and makes every report of it. They return whether the file was
// accepted, and throw only if kerntime is at fault. The fuzzers and the tests share them.
namespace kerntime::testing {

bool exercise_recording(std::string_view bytes);
bool exercise_results(std::string_view bytes);

}  // namespace kerntime::testing
