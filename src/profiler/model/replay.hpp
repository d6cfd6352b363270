#pragma once

#include "model/work_graph.hpp"

namespace kerntime {

// A part of the chain of calls and work that sets how long the whole takes.
struct critical_part {
  enum class type : u8 { host, kernel, transfer };

  type what;
  interval recorded;
  nanos length;  // in the replay
};

// Works out when each call and op of a graph would happen. The first call starts at zero.
class replay {
 public:
  explicit replay(const work_graph& graph);

  // Until the lead thread has reached the end of the last step, and its work has ended.
  nanos length() const { return length_; }
  interval time_of_call(u32 call) const { return calls_[call]; }
  interval time_of_op(u32 op) const { return ops_[op].when; }

  // From the last part to the first.
  std::vector<critical_part> critical_path(const recording& recorded) const;

 private:
  struct op_times {
    interval when;
    u32 held_by = no_node;     // the op whose end it waited for, if it was not its call
    u32 stands_for = no_node;  // what is ordered after it waits for this one
  };

  void run_op(u32 index);
  // Of the ops that they stand for, the one that ends last.
  u32 last_of(node_range edges) const;

  const work_graph& graph_;
  std::vector<interval> calls_;
  std::vector<u32> call_held_by_;
  std::vector<op_times> ops_;
  nanos length_{};
  u32 last_op_ = no_node;  // if one ends after the last call
};

}  // namespace kerntime
