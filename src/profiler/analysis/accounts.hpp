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

  nanos busy() const { return computing + copying + both; }
};

struct accounts {
  ledger host;                          // adds up to the wall time
  std::vector<thread_account> drivers;  // the threads that `host` follows, and their shares of it
  gpu_account gpu;
  std::map<string_id, nanos> idle_by_blocking_call;
};

// Follows the thread that drives the GPU. Outside its process's life, it follows the driving thread
// of the next busiest process, as when a script runs several programs in turn.
accounts account_for_time(const run_index& run, const std::vector<host_timeline>& timelines);

// When a thread was created is not recorded, so it counts from its first record.
interval life_of(const run_index& run, const thread_record& thread);

// Each thread that used CUDA, over its process's life or until the thread ended.
std::vector<thread_account> account_by_thread(const run_index& run,
                                              const std::vector<host_timeline>& timelines);

}  // namespace kerntime
