#pragma once

#include <string>
#include <vector>

namespace kerntime {

struct output_rules {
  double tolerance = 0;  // relative, for numbers with a point or an exponent
  std::vector<std::string>
      ignored;  // lines that contain one of these, such as a program's own timing
};

bool has_lines_to_check(std::string_view output, const output_rules& rules);

// The first difference, in words; or "".
std::string find_output_mismatch(std::string_view expected, std::string_view actual,
                                 const output_rules& rules);

}  // namespace kerntime
