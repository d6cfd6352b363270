#pragma once

#include <array>
#include <cstdarg>
#include <string_view>

#include "recording/records.hpp"

// Gathers what a thread prints into lines, and spools those that could hold a timer's reading.
namespace kerntime::recorder {

class thread_log;

struct line_budget {
  u32 fresh;  // lines still to be kept because a timer was just read
  nanos unreported_cost;
  nanos next_report;
  const char*
      spent_pattern;  // a printf pattern that prints whole lines, none of which is kept any more
  std::array<char, 4096> formatted;  // not on the stack, which may be a signal handler's small one
  std::array<u32, 2048> kept_by_shape;
};

// No output is spooled until some timer has been read.
void start_watching(thread_log& log);
void note_timer_read(thread_log& log);
bool is_watched(int descriptor);
// Whether even lines of a new shape are now left out.
bool has_stopped_keeping_lines();

void watch_output(int descriptor, std::string_view printed);
void watch_formatted_output(int descriptor, const char* pattern, va_list arguments);
void finish_lines(thread_log& log);

}  // namespace kerntime::recorder
