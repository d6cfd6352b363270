#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/files.hpp"
#include "base/integers.hpp"

namespace kerntime {

// Enough of a thread's state to begin unwinding. Further up, its stack changes only slowly.
struct thread_snapshot {
  u64 instruction = 0;
  u64 stack_pointer = 0;
  std::optional<u64> frame_pointer;
  std::vector<u64> stack;  // the words from the stack pointer on, if they were copied
};

// Looks at a thread of another process, without stopping it or sending it a signal. One that is
// blocked shows in /proc. One that is running takes a timer of the kernel's, from perf_event_open,
// which the system may forbid.
class thread_watch {
 public:
  thread_watch(u32 pid, u32 tid) : pid_(pid), tid_(tid) {}

  std::optional<thread_snapshot> snapshot();

 private:
  struct unmapping {
    std::size_t bytes;
    void operator()(char* pages) const;
  };

  bool sees_it_running();
  std::optional<thread_snapshot> while_running();

  u32 pid_, tid_;
  bool has_asked_ = false;
  descriptor timer_;
  std::unique_ptr<char, unmapping> ring_{nullptr, {0}};
  bool is_armed_ = false;
};

}  // namespace kerntime
