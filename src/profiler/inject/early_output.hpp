#pragma once

#include <cstdarg>
#include <string_view>

// What a process prints before it first reads a timer holds no reading, but may end in a table's
// heading or half a line. A little of it is kept in memory, and only a timer's read takes it out.
namespace kerntime::recorder {

bool has_room_for_early_output();
void keep_early_output(std::string_view printed);
void keep_early_output(const char* pattern, va_list arguments);
// Its last lines, or nothing if it overflowed. No more is kept after this.
std::string_view take_early_output();

}  // namespace kerntime::recorder
