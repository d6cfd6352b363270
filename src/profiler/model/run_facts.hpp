#pragma once

#include "base/interval_set.hpp"
#include "cuda/call_roles.hpp"
#include "recording/slice.hpp"

namespace kerntime {

// Work on a stream runs in order, so "all that was submitted until this moment" names any front
// part.
struct stream_position {
  u32 stream;
  nanos submitted_until;
};

// Looks things up in the part of a recording that is in memory.
class run_facts {
 public:
  explicit run_facts(const recording& source) : recorded(source) { update(); }

  // Call this when the recording has grown.
  void update();

  const call_kind& kind(const call_row& call) const { return recorded.call_kinds[call.kind]; }
  const op_kind& kind(const op_row& op) const { return recorded.op_kinds[op.kind]; }
  call_role role(const call_row& call) const { return roles_[call.kind]; }
  call_role role_of_kind(u32 kind) const { return roles_[kind]; }
  bool has_role(call_role wanted) const {
    return (roles_seen_ >> static_cast<u8>(wanted) & 1) != 0;
  }
  const std::string& string(string_id id) const { return recorded.strings[id]; }

  u32 process_of(u32 thread) const { return recorded.threads[thread].info.process; }
  const process_row& info_of(u32 thread) const {
    return recorded.processes[process_of(thread)].info;
  }
  const std::vector<u32>& threads_of(std::size_t process) const { return threads_[process]; }
  const interval_set& windows_of(std::size_t process) const { return windows_[process]; }

  // A graph's nodes run on streams of the driver's own, but are ordered as one piece of their
  // launch's.
  stream_position position_of(const thread_rows& thread, const op_row& op) const {
    const u32 named = op.call == no_call ? 0 : kind(thread.calls[op.call]).stream;
    return {named != 0 ? named : kind(op).stream, thread.submitted(op)};
  }

  const recording& recorded;

 private:
  std::vector<call_role> roles_;
  u64 roles_seen_ = 0;  // a bit for each
  std::vector<std::vector<u32>> threads_;
  std::vector<interval_set> windows_;
};

}  // namespace kerntime
