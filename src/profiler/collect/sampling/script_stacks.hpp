#pragma once

#include <map>

#include "collect/sampling/host_sample.hpp"
#include "recording/spool/python_stack.hpp"

namespace kerntime {

// Reads the frames of another process's Python threads.
class script_stacks {
 public:
  script_stacks(u32 pid, const spool::python_build& build) : pid_(pid), build_(build) {}

  // Only the user's own frames. Empty if it cannot be read.
  sampled_stack stack_of(spool::address thread_state);

 private:
  struct code_object {
    std::string file, name, line_table;
    int first_line = 0;
    bool is_users = false;
  };

  u32 pid_;
  spool::python_build build_;
  // A code object's address is used again as soon as it is freed, so its parts' are in the key.
  std::map<std::array<spool::address, 4>, code_object> codes_;
};

}  // namespace kerntime
