#pragma once

#include <functional>

#include "model/host_timeline.hpp"

namespace kerntime {

struct listed_launch {
  const std::string& name;
  const op_kind& kind;
  u32 pid;
  u32 tid;
  nanos submitted;
  nanos start;
  nanos duration;
  nanos queue_delay;
};

// Visits every finished kernel, copy and memset, in the order in which they were submitted.
void each_launch(const stored_run& stored, const std::function<void(const listed_launch&)>& visit);

}  // namespace kerntime
