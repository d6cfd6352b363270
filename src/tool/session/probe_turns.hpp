#pragma once

#include "cuda/probes.hpp"
#include "recording/recording.hpp"

// What the calibration's process does.
namespace kerntime {

// Runs the probes with and without the recorder, and writes the rows to standard output.
void calibrate_here(const probe_runner& run_probes);

// The host's speed drifts, so traced and untraced turns alternate. Each traced one is set against
// those just before and after it.
class probe_differences {
 public:
  void add(const probe_results& before, const probe_results& traced, const probe_results& after);
  // For the probes that had enough turns.
  std::vector<calibration_row> rows() &&;

 private:
  struct turns {
    u64 repeats = 1;
    std::vector<nanos> untraced, added;
  };
  std::map<tracing_probe, turns> turns_;
};

}  // namespace kerntime
