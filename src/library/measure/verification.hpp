#pragma once

#include "measure/context.hpp"

namespace kerntime {

using output_bytes = std::vector<std::vector<unsigned char>>;

// Overwrites a variant's outputs with what no correct run leaves. Integers get a different pattern
// for the baseline, so that elements which neither variant writes do not agree.
void poison_outputs(device* gpu, const detail::variant_parts& variant, bool is_baseline);

output_bytes read_outputs(device* gpu, const detail::variant_parts& variant);

// The first difference, in words; or "".
std::string find_mismatch(const detail::variant_parts& baseline, const output_bytes& expected,
                          const detail::variant_parts& variant, const output_bytes& actual);

}  // namespace kerntime
