#include "cli/commands.hpp"
#include "probes/prober.hpp"
#include "session/probe_turns.hpp"

namespace kerntime::cli {

int calibrate() {
  calibrate_here(open_prober());
  return status::fine;
}

}  // namespace kerntime::cli
