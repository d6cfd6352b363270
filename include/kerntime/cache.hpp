#pragma once

namespace kerntime {

// The state of the GPU's L2 before each sample.
enum class cache { cold, warm };

}  // namespace kerntime
