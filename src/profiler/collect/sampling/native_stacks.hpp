#pragma once

#include "collect/sampling/host_sample.hpp"
#include "collect/sampling/thread_snapshot.hpp"

struct Dwfl;

namespace kerntime {

// Unwinds the threads of another process from snapshots of them.
class native_stacks {
 public:
  explicit native_stacks(u32 pid);
  native_stacks(const native_stacks&) = delete;
  native_stacks& operator=(const native_stacks&) = delete;

  // Only the frames in the user's own binaries. Empty if it cannot be read.
  sampled_stack stack_of(const thread_snapshot& thread);

  struct unwinding;

 private:
  void list_modules();

  u32 pid_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  nanos listed_at_{};
  unwinding* current_ = nullptr;
};

}  // namespace kerntime
