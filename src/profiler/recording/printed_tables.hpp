#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/strings.hpp"

// A row of a table that a program printed is kept as its heading, a line feed and the row.
namespace kerntime {

// Words that are set apart. The recorder passes such a line on, even if it has no number.
inline bool has_columns(std::string_view line) {
  constexpr std::size_t longest_heading = 300;
  return line.size() <= longest_heading && std::ranges::count_if(line, is_letter) >= 3 &&
         contains_any(trimmed(line), {"|", "│", ",", ";", "\t", "  "});
}

struct table_cell {
  std::string_view heading;
  std::string_view content;

  bool is_number() const { return is_digit(content[content.size() > 1 && content[0] == '-']); }
};

// Empty unless the row fits the heading.
std::vector<table_cell> cells_of(std::string_view heading, std::string_view row);

inline std::string_view without_heading(std::string_view kept) {
  return kept.substr(kept.find('\n') + 1);
}
inline std::string_view heading_in(std::string_view kept) {
  return contains(kept, "\n") ? kept.substr(0, kept.find('\n')) : "";
}

// Takes a process's lines in turn, and gives each as it is to be kept.
class table_follower {
 public:
  std::string follow(std::string_view line);

 private:
  std::string heading_;
  int misfits_ = 0;
};

}  // namespace kerntime
