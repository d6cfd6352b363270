#pragma once

#include <string>
#include <vector>

#include "base/integers.hpp"
#include "base/time.hpp"

namespace kerntime {

// A script's frame has a line, and its file as its module. A native one has a return address.
struct sampled_frame {
  std::string module;
  std::string function;
  u32 line = 0;
  u64 offset = 0;
  u64 build = 0;
};
using sampled_stack = std::vector<sampled_frame>;  // outermost first

struct host_sample {
  u32 process = 0;  // the spool's number for it
  u32 tid = 0;
  nanos start{};
  nanos weight{};
  sampled_stack frames;
};

}  // namespace kerntime
