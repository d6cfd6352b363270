#include "cli/commands.hpp"
#include "probes/prober.hpp"

namespace kerntime::cli {

int calibrate(bool light) {
  calibrate_here(open_prober(), light);
  return status::fine;
}

}  // namespace kerntime::cli
