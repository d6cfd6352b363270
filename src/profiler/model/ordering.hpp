#pragma once

#include <memory>
#include <optional>
#include <unordered_map>

#include "model/run_index.hpp"

// What CUDA guarantees about the order of one process's work, replayed from its calls.
namespace kerntime {

// Two moments this close may be in either order, since the GPU's clock and the host's differ.
inline constexpr nanos ordering_slack = 3us;
// A call that is shorter than this cannot be seen to have waited.
inline constexpr nanos shortest_wait = 10us;

// Work on a stream runs in order, so "all that was submitted until this moment" names any front
// part.
struct stream_position {
  u32 stream;
  nanos submitted_until;
};
using frontier = std::vector<stream_position>;

// When the last kernel and the last copy end, of the work that something is ordered after.
struct work_ends {
  nanos kernels{};
  nanos copies{};

  nanos all() const { return std::max(kernels, copies); }
};

// One cudaEventRecord.
struct event_mark {
  u32 thread = 0;
  stack_id stack = 0;
  u32 stream = 0;
  interval call;
  nanos fires_at{};  // estimated: when everything ordered before it had ended
  frontier follows;
  work_ends ends;
};

// One cudaEventElapsedTime. A mark is null if its event was not seen being recorded.
struct event_reading {
  u32 thread = 0;
  const call_row* call = nullptr;
  std::shared_ptr<const event_mark> start;
  std::shared_ptr<const event_mark> stop;
};

class gpu_order {
 public:
  gpu_order(const run_index& run, const process_index& process);

  u32 stream_of(const thread_record& thread, const op_row& op) const;

  // When a call, on any thread, first returned with the guarantee that the op had ended.
  nanos waited_at(const thread_record& thread, const op_row& op) const;
  bool precedes(const thread_record& thread, const op_row& op, const event_mark& mark) const;

  // For a wait on a stream or an event, or a blocking copy: the earlier work that it waited for.
  // Nothing if the call was brief, or if the order is not known.
  std::optional<work_ends> awaited_by(const call_row& call) const;

  // Whether some call in the window may have ordered work in a way that is not recorded.
  bool has_opaque_call(interval window) const;

  const std::vector<event_reading>& readings() const { return readings_; }
  bool readings_left_out() const { return readings_left_out_; }

 private:
  friend class order_replay;

  struct completed_wait {
    nanos submitted_until;
    nanos returned;
  };

  const run_index& run_;
  std::unordered_map<u32, std::vector<completed_wait>> waits_;  // by stream; both times ascend
  std::vector<nanos> opaque_calls_;
  std::vector<std::pair<const call_row*, work_ends>> awaited_;  // in order of start
  std::vector<event_reading> readings_;
  bool readings_left_out_ = false;
};

}  // namespace kerntime
