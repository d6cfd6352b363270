#pragma once

#include "support/scripted_run.hpp"

// A made-up program with one timer, short enough to write on the line that states its verdict.
namespace kerntime::testing::steps {

using step = std::function<void(scripted_run&)>;
using list = std::vector<step>;

inline constexpr u32 side_stream = scripted_run::non_blocking;

step in_turn(const list& parts);
step repeat(int times, const list& parts);
// Only the `turn`th time that it is reached, counting from 0.
step only_in(int turn, const list& parts);

step host(nanos length);
step kernel(nanos length, u32 stream = scripted_run::legacy);
step upload(nanos length);
step async_upload(nanos length, u32 stream = scripted_run::legacy);
step allocate(nanos length);
step start_cuda(nanos length);
step load(nanos length);
// Host time that ends with the loading of new code. It takes a script.
step compile(nanos length);
// Managed memory is fetched for so long from now, beside whatever follows.
step page_faults(nanos length);
step sync();

class timed {
 public:
  // With no words, the reading is not printed.
  timed(std::string words, const list& inside);

  timed& before(const list& parts) { return before_ = in_turn(parts), *this; }
  timed& between_laps(const list& parts) { return between_ = in_turn(parts), *this; }
  // Without this, the program waits, launches a brief kernel and goes on for long.
  timed& after(const list& parts) { return after_ = in_turn(parts), *this; }
  timed& in_script() { return in_script_ = true, *this; }
  timed& stripped() { return is_stripped_ = true, *this; }
  timed& by_events() { return by_events_ = true, *this; }
  // A clock of CPU time, which moves so much for each unit of elapsed time.
  timed& by_cpu_time(double rate, clock_function function = clock_function::clock);
  timed& by_coarse_clock() { return clock_ = CLOCK_MONOTONIC_COARSE, *this; }
  timed& asleep(bool slept) { return slept_ = slept, *this; }
  timed& laps(int count) { return laps_ = count, *this; }
  timed& mean_of(int count) { return prints_mean_ = true, laps(count); }
  // How a reading in milliseconds is printed.
  timed& printed(std::function<std::string(double)> as) { return as_ = std::move(as), *this; }
  timed& divided_by(int count);

  // The timer that is described, among any that the other steps make.
  timer result() const;
  std::string verdict() const { return verdict_of(result()); }
  // "wrong", "note" or "none", for the finding of that kind.
  std::string level(std::string_view kind) const;
  std::string message(std::string_view kind) const;

 private:
  double read(scripted_run& app, u32 line) const;
  double lap(scripted_run& app, nanos jitter) const;

  std::string words_;
  step inside_, before_, between_, after_;
  std::function<std::string(double)> as_;
  bool in_script_ = false, is_stripped_ = false, by_events_ = false, prints_mean_ = false;
  clock_function function_ = clock_function::clock_gettime;
  u8 clock_ = CLOCK_MONOTONIC;
  double rate_ = 1;
  std::optional<bool> slept_;
  int laps_ = 1;
};

}  // namespace kerntime::testing::steps
