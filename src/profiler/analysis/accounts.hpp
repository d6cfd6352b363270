#pragma once

#include <map>

#include "model/host_timeline.hpp"

namespace kerntime {

struct thread_account {
  u32 pid = 0;
  u32 tid = 0;
  ledger host;
};

// The five parts add up to the wall time.
struct gpu_account {
  nanos computing{};
  nanos copying{};
  nanos both{};
  nanos idle{};
  nanos unknown{};
  ledger idle_during;
  interval first_to_last_work{never, 0ns};

  nanos busy() const { return computing + copying + both; }
};

struct accounts {
  ledger host;                          // adds up to the wall time
  std::vector<thread_account> drivers;  // the threads that `host` follows, and their shares of it
  gpu_account gpu;
  std::map<string_id, nanos> idle_by_blocking_call;
  // If asked for: each thread that used CUDA, over its process's life or until the thread ended.
  std::vector<thread_account> threads;
};

// Follows the thread that drives the GPU. Outside its process's life, it follows the driving thread
// of the next busiest process, as when a script runs several programs in turn.
class bookkeeper {
 public:
  bookkeeper(const run_index& run, bool each_thread);

  void add(const slice_index& part);
  accounts finish() &&;

 private:
  struct followed_thread {
    u32 thread;
    std::vector<interval> during;
    ledger host;
  };

  void add(const host_timeline::piece& piece, const gpu_busy& busy, const interval_set& unknown);
  thread_account account_of(const followed_thread& followed) const;

  const run_index& run_;
  std::vector<followed_thread> drivers_;
  std::vector<followed_thread> threads_;
  interval_set unclaimed_;  // a program that the recorder could not enter
  interval_set unknown_;
  accounts result_;
};

// When a thread was created is not recorded, so it counts from its first record.
interval life_of(const run_index& run, u32 thread);

}  // namespace kerntime
