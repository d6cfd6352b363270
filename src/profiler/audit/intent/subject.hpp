#pragma once

#include "audit/timer_case.hpp"

namespace kerntime {

enum class subject : u8 {
  gpu_work,   // a kernel, a copy, or unknown
  launching,  // or host work
  waiting,
  set_up  // or the whole program
};

// What a timer means to measure, from its label and the program's shape.
struct intent {
  subject of = subject::gpu_work;
  std::string_view evidence = {};  // it can follow "because"
};

intent intent_of(const timer_case& timed);

// Whether its lines count their repeats, as "epoch 1" and "epoch 2" do, and so say which is first.
bool numbers_its_repeats(const timer_case& timed);

}  // namespace kerntime
