#include "probes/prober.hpp"

namespace kerntime {

probe_results run_probes() { return {}; }
probe_samples probe_later_launches(const std::function<bool()>& /*goes_on*/) { return {}; }

}  // namespace kerntime
