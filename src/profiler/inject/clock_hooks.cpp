#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <ctime>
#include <optional>

#include "inject/loaded_modules.hpp"
#include "inject/mpi_hooks.hpp"
#include "inject/next.hpp"
#include "inject/python_frames.hpp"
#include "inject/thread_log.hpp"

namespace kerntime::recorder {
namespace {

constexpr u32 reads_per_stack = 100'000;
constexpr u64 reads_per_process = 1'000'000;
// Past the process's budget a rarely used stack is still recorded: it may time the whole loop.
constexpr u32 rare_stack_reads = 64;
constexpr u64 most_reads = 1'200'000;
constexpr u32 reads_per_count = 64;  // an atomic addition for each read would show in its cost
constexpr u32 stack_is_spent = ~u32{0};
constexpr u32 interpreter_depth = 4;

constinit std::atomic<u64> process_reads{0};

using maybe_time = std::optional<nanos>;

bool within_budget(const stack_cache::entry& stack) {
  const u64 total = process_reads.load(std::memory_order_relaxed);
  // A script's timers are found only through what it prints.
  if (is_interpreted() && has_stopped_keeping_lines()) return false;
  return stack.uses < reads_per_stack &&
         total < (stack.uses < rare_stack_reads ? most_reads : reads_per_process);
}

[[gnu::noinline]] u32 times_blocked() {
  rusage usage{};
  return syscall(SYS_getrusage, RUSAGE_THREAD, &usage) == 0 ? static_cast<u32>(usage.ru_nvcsw) + 1
                                                            : 0;
}

class observed_read {
 public:
  observed_read(call_site site, clock_function function, clockid_t clock)
      : site_(site), row_{{}, {}, 0, function, static_cast<u8>(clock)} {}

  // `read` calls the real clock and gives the value, or nothing if the call failed.
  void around(auto read) {
    if (!prepare()) {
      read();
      return;
    }
    const maybe_time value = read();
    if (value) finish(*value);
  }

 private:
  bool prepare() {
    if (this_thread.cuda_depth > 0 || !attached() || reads_for_itself(site_.return_address) ||
        is_inside_mpi(site_))
      return false;
    const entry_guard guard;
    if (!guard || (this_thread.log == nullptr && !within_window(now()))) return false;
    log_ = thread_log::current();
    if (log_ == nullptr) return false;
    cache_ = &log_->stacks;
    if (knows_python()) {
      if (!find_in_python()) return false;
    } else {
      stack_ = cache_->find(site_, 0);
    }
    if (stack_ != nullptr && stack_->uses == stack_is_spent) {
      ++log_->status().reads_left_out;
      return false;
    }
    if (stack_ == nullptr && within_window(now())) start_watching(*log_);  // outside the timer
    // Reads mostly alternate between start and stop. Unwinding before a start and after a stop
    // keeps its cost out of what the program measures.
    if (stack_ == nullptr && (log_->open_timers & clock_bit()) == 0) unwind();
    return true;
  }

  // Some Pythons read a clock for every lock, so importing or compiling makes thousands of stacks.
  // Those must not use up the allowance of the script's own reads. False if it is not to be
  // recorded.
  [[gnu::noinline]] bool find_in_python() {
    site_.frame = 0;  // Python calls a function by other paths once it is hot
    script_ = is_read_by_python(site_.return_address) ? python_stack_key() : 0;
    stack_ = cache_->find(site_, script_);
    if (stack_ != nullptr || script_ == 0) return true;
    stack_ = log_->library_stacks.find(site_, script_);
    if (stack_ != nullptr) return true;
    const python_caller reader = innermost_python_caller();
    if (reader == python_caller::library && log_->library_stacks.may_add()) {
      cache_ = &log_->library_stacks;
    } else if (reader == python_caller::library) {
      stack_ = cache_->find(site_, script_ = 0);
    }
    return reader != python_caller::library_being_imported;
  }

  u32 clock_bit() const { return 1U << static_cast<u32>(row_.function); }

  u32 native_depth() const {
    if (knows_python()) return 1;
    return is_interpreted() ? interpreter_depth : stack_cache::deepest;
  }

  void unwind() {
    unwound_ = true;
    const nanos began = now();
    if (!within_window(began) || !cache_->may_add()) return;
    sheltered([&] {
      stack_ = cache_->add(*log_, site_, script_, native_depth());
      row_.sleeps = times_blocked();
    });
    log_->write_span(span_type::recorder, began, now());
  }

  void finish(nanos value) {
    const entry_guard guard;
    if (log_ != thread_log::existing()) return;  // a handler has forked, and this is the child
    row_.start = row_.clock == CLOCK_MONOTONIC ? value - settings().monotonic_origin : now();
    if (!within_window(row_.start)) return;
    if (stack_ == nullptr && !unwound_) unwind();
    if (stack_ == nullptr) {
      ++log_->status().reads_left_out;
      log_->status().has_unfollowed_reads = true;
      return;
    }
    // A script's timers all share a few stacks, so their first reads are not enough.
    if (row_.sleeps == 0 && is_interpreted() && stack_->uses < rare_stack_reads)
      row_.sleeps = times_blocked();
    if (within_budget(*stack_)) {
      ++stack_->uses;
      log_->open_timers ^= clock_bit();
      if (++log_->reads % reads_per_count == 0) process_reads += reads_per_count;
    } else {
      if (stack_->uses == 0) log_->status().has_unfollowed_reads = true;
      stack_->uses = stack_is_spent;
      row_.function = clock_function::left_out;
      ++log_->status().reads_left_out;
    }
    row_.value = nanos(zigzag(to_word(value - spool::predicted_value(settings(), row_))));
    row_.stack = stack_->id;
    log_->write(row_);
    note_timer_read(*log_);
  }

  call_site site_;
  u64 script_ = 0;
  read_row row_;
  thread_log* log_ = nullptr;
  stack_cache* cache_ = nullptr;
  stack_cache::entry* stack_ = nullptr;
  bool unwound_ = false;
};

// glibc declares these parameters non-null, but the system calls accept null.
template <class Value>
bool is_given(Value* pointer) {
  Value* volatile opaque = pointer;
  return opaque != nullptr;
}

}  // namespace

KERNTIME_HOOK int clock_gettime(clockid_t clock, timespec* value) noexcept {
  if (clock < 0 || clock > CLOCK_TAI) return read_system_clock(clock, value);
  int status = 0;
  observed_read(caller(), clock_function::clock_gettime, clock).around([&] {
    status = read_system_clock(clock, value);
    return status == 0 ? maybe_time(as_nanos(*value)) : std::nullopt;
  });
  return status;
}

KERNTIME_HOOK int gettimeofday(timeval* value, void* zone) noexcept {
  auto* next = next_gettimeofday.address();
  if (next == nullptr) return static_cast<int>(syscall(SYS_gettimeofday, value, zone));
  int status = 0;
  observed_read(caller(), clock_function::gettimeofday, CLOCK_REALTIME).around([&]() -> maybe_time {
    status = next(value, zone);
    if (status != 0 || !is_given(value)) return {};
    return std::chrono::seconds(value->tv_sec) + std::chrono::microseconds(value->tv_usec);
  });
  return status;
}

KERNTIME_HOOK clock_t clock() noexcept {
  static_assert(CLOCKS_PER_SEC == 1'000'000);
  auto* next = next_clock.address();
  clock_t ticks = -1;
  if (next == nullptr) return ticks;
  observed_read(caller(), clock_function::clock, CLOCK_PROCESS_CPUTIME_ID).around([&] {
    ticks = next();
    return ticks >= 0 ? maybe_time(std::chrono::microseconds(ticks)) : std::nullopt;
  });
  return ticks;
}

KERNTIME_HOOK time_t time(time_t* also) noexcept {
  auto* next = next_time.address();
  time_t seconds = -1;
  if (next == nullptr) return seconds;
  observed_read(caller(), clock_function::time, CLOCK_REALTIME).around([&] {
    seconds = next(also);
    return seconds >= 0 ? maybe_time(std::chrono::seconds(seconds)) : std::nullopt;
  });
  return seconds;
}

KERNTIME_HOOK int timespec_get(timespec* value, int base) noexcept {
  auto* next = next_timespec_get.address();
  int result = 0;
  if (next == nullptr) return result;
  observed_read(caller(), clock_function::timespec_get, CLOCK_REALTIME).around([&] {
    result = next(value, base);
    return result == TIME_UTC ? maybe_time(as_nanos(*value)) : std::nullopt;
  });
  return result;
}

}  // namespace kerntime::recorder
