#pragma once

#include <optional>
#include <string>
#include <vector>

#include "audit/intent/label.hpp"
#include "base/strings.hpp"
#include "recording/records.hpp"

namespace kerntime {

inline bool is_word_byte(char c) { return is_letter(c) || static_cast<u8>(c) >= 0x80; }

// A number in the program's output that could be a time.
struct printed_number {
  std::string digits;
  double value = 0;
  double step = 1;                   // of its last digit
  double nonzero_step = 1;           // of its last digit that is not zero
  double unit_ns = 0;                // 0 if the line does not give a unit
  double unit_bytes_per_second = 0;  // if it is a bandwidth

  std::vector<double> units_nearby;  // any of which the line could be read as giving it
  label said;
  bool leading = false;  // nothing of note comes before it, as with a log's timestamp
  bool bracketed = false;
  u32 position = 0;  // among all the line's numbers

  bool is_labelled() const { return unit_ns > 0 || said.time; }
};

// Leaves out numbers that are part of a name and, unless `any_unit`, those that cannot be a time.
std::vector<printed_number> find_numbers(std::string_view line, bool any_unit = false);

// Equal for lines that differ only in their numbers.
u64 line_shape(std::string_view line);

// The seconds of the first HH:MM:SS in the line.
std::optional<int> time_of_day_seconds(std::string_view line);

// Without terminal codes, its table's heading, or space around it.
std::string plain_line(std::string_view line);

}  // namespace kerntime
