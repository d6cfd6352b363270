#pragma once

#include <optional>

#include "model/captures.hpp"
#include "model/ordering.hpp"

namespace kerntime {

// Hears of each call in order of start, and then of what it submits and waits for.
class order_listener {
 public:
  virtual void begins(const thread_rows& thread, const call_row& call) = 0;
  virtual void submits(const thread_rows& thread, const op_row& op, const frontier& after) = 0;
  virtual void waits_for(const frontier& work) = 0;

 protected:
  ~order_listener() = default;
};

// Replays CUDA's ordering rules over one process's calls, holding only the work in flight. Wherever
// the rules leave room, it assumes the order that would make a timer right.
class order_replay {
 public:
  // Without `for_timers`, order() is of no use, and takes no memory.
  order_replay(const run_facts& run, std::size_t process, bool for_timers,
               order_listener* told = nullptr)
      : run_(run), process_(process), for_timers_(for_timers), told_(told) {}
  order_replay(const order_replay&) = delete;
  order_replay& operator=(const order_replay&) = delete;

  // Give it each slice in turn, and the part of its span to replay.
  void advance(const slice& rows, interval span);

  const gpu_order& order() const { return order_; }
  // In the last slice. A call has no entry if it was brief, or if the order is not known.
  const std::vector<awaited_work>& awaited() const { return awaited_; }

 private:
  struct context_state;

  // The work that something is ordered after.
  struct earlier_work {
    frontier positions;  // entries that the host has waited for drop out
    nanos ready{};       // when all of it has ended, and its events have fired
    work_ends ends;
  };

  struct stream_state {
    u32 id = 0;
    context_state* context = nullptr;
    stream_type type = stream_type::unknown;
    earlier_work follows;  // its own work included
    bool new_to_legacy = false;
    bool unwaited = false;
  };

  struct context_state {
    stream_state* legacy = nullptr;
    std::vector<stream_state*> new_to_legacy;
    std::vector<stream_state*> unwaited;
    nanos ready{};
    std::optional<u32> device;  // known once it has had work
  };

  void replay(const thread_rows& thread, std::size_t index);
  stream_state& stream(u32 id, u32 context);
  stream_state& enqueue(u32 id, u32 context);
  void follow(stream_state& later, const frontier& positions, nanos ready, work_ends ends);
  void follow(stream_state& later, const stream_state& earlier);
  bool is_waited(stream_position position);
  void wait_for(const frontier& positions, const call_row& call);
  void note_awaited(const call_row& call, work_ends ends);
  void wait_for_stream(const stream_state& state, const call_row& call);
  void wait_for_device(u32 context, const call_row& call);
  void wait_if_seen_waiting(const call_row& call);
  void submit(const thread_rows& thread, std::size_t index);
  bool waits_for_own_work(const call_row& call, const op_row& op) const;
  void record_event(const call_row& call);
  std::shared_ptr<const event_mark> mark_of(u32 event) const;
  void wait_for_event(const call_row& call);
  void follow_event(const call_row& call);
  void read_events(const thread_rows& thread, const call_row& call);
  std::vector<nanos> timers_ends_in(interval span, std::size_t first_new_reading) const;
  void forget_what_no_timer_needs(interval span, const std::vector<nanos>& ends);

  const run_facts& run_;
  std::size_t process_;
  bool for_timers_;
  order_listener* told_;
  u32 thread_ = 0;  // whose call is being replayed
  gpu_order order_;
  std::vector<awaited_work> awaited_;  // in order of start
  capture_tracker capture_tracker_;
  interval_set captures_;
  std::unordered_map<u32, stream_state> streams_;
  stream_state* last_stream_ = nullptr;
  std::size_t streams_known_ = 0;
  std::unordered_map<u32, context_state> contexts_;
  std::unordered_map<u32, std::shared_ptr<const event_mark>> events_;
};

}  // namespace kerntime
