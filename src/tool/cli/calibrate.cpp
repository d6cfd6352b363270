#include "cli/commands.hpp"
#include "probes/prober.hpp"

namespace kerntime::cli {

int calibrate(bool light) {
  calibrate_here({run_probes, probe_later_launches}, light);
  return status::fine;
}

}  // namespace kerntime::cli
