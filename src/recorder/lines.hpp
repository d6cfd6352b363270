#pragma once

#include <array>
#include <string_view>

#include "recording/records.hpp"

// Gathers what a thread prints into lines, and spools those that could hold a timer's reading.
namespace kerntime::recorder {

class thread_log;

struct line_budget {
  u32 fresh;  // lines still to be kept because a timer was just read
  nanos unreported_cost;
  std::array<u32, 2048> kept_by_shape;
};

// Output is of no interest until some timer has been read.
void note_timer_read(thread_log& log);
bool is_watched(int descriptor);

// `began` is when the hook started work of its own.
void watch_output(int descriptor, std::string_view printed, nanos began);
void finish_lines(thread_log& log);

}  // namespace kerntime::recorder
