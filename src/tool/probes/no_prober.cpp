#include "base/error.hpp"
#include "probes/prober.hpp"

namespace kerntime {

probe_runner open_prober() {
  throw error("this kerntime was built without the CUDA toolkit", "Build it with one");
}

}  // namespace kerntime
