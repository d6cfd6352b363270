#include "measure/context.hpp"

#include "base/time.hpp"

namespace kerntime {

bench_context make_context(const sampling& options, device* gpu) {
  return {options,
          gpu,
          "",
          [origin = std::chrono::steady_clock::now()] {
            return std::chrono::steady_clock::now() - origin;
          },
          [] { return read_clock(CLOCK_PROCESS_CPUTIME_ID); },
          nullptr};
}

}  // namespace kerntime
