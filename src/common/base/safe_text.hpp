#pragma once

#include <string>
#include <string_view>

// Names, paths and quoted lines are the user's text, and may hold any bytes.
namespace kerntime {

// Valid UTF-8 that cannot move the cursor, change colours or reorder the line: anything else is
// shown as \xNN.
std::string terminal_text(std::string_view bytes);

// The bytes in the first character, or 0 if they are not UTF-8. There must be some.
std::size_t utf8_length(std::string_view bytes);

// Columns on a terminal, for text that terminal_text() gave.
std::size_t display_width(std::string_view safe);

// The longest front part that fits.
std::string_view front_columns(std::string_view safe, std::size_t columns);

}  // namespace kerntime
