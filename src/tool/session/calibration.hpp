#pragma once

#include <functional>

#include "collect/device_numbers.hpp"
#include "recording/recording.hpp"

// Measures what tracing costs on this machine. A process of kerntime's own does it, once the
// program has ended, so that nothing is added to the program's process or to its turn on the GPU.
namespace kerntime {

enum class calibrating : u8 { off, where_it_matters, always };

// Whether tracing may have added enough to that run to be worth most of a second of measuring.
bool needs_calibration(const recording& recorded, calibrating wanted);

// The first argument of that process.
inline constexpr const char* calibration_word = "--internal-calibration";

// Starts that process on one GPU. Empty if it fails or takes too long.
std::vector<calibration_row> calibrate_on(const gpu_uuid& gpu,
                                          const std::function<bool()>& should_stop);

}  // namespace kerntime
