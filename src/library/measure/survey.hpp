#pragma once

#include "device/device.hpp"

namespace kerntime {

struct host_clock {
  std::string name;
  std::string counts;
  std::string unit;
  duration resolution{};  // the smallest step seen between two reads
  duration cost{};
};

struct gpu_method {
  std::string name;
  std::vector<duration> readings;    // by kernel
  duration error{};                  // typical, over the kernels
  duration shortest_to_1_percent{};  // zero if its error grows with the kernel
};

struct clock_survey {
  std::vector<host_clock> host;
  std::string gpu;
  std::string why_no_gpu;
  std::vector<duration> kernel_lengths;
  std::vector<gpu_method> methods;
  std::vector<std::string> recommendation;
};

std::vector<host_clock> survey_host_clocks();
// Times kernels of known length by every method.
void survey_gpu(device& gpu, clock_survey& into);
void recommend(clock_survey& survey);

}  // namespace kerntime
