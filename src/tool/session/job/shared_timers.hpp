#pragma once

#include <map>

#include "audit/timer.hpp"

namespace kerntime {

// Folds the same timer on many ranks into one, with each kind of finding once.
class shared_timers {
 public:
  void add(u32 rank, const std::vector<timer>& timers);
  // The wrong ones first.
  std::vector<timer> finish() const;

 private:
  struct shared_finding {
    finding said;
    bool printed = false;
    u32 said_on = 0;
    std::vector<u32> ranks;
  };
  struct shared {
    timer example;
    u32 example_rank = 0;
    std::vector<u32> ranks;
    std::map<std::string, shared_finding> findings;
  };

  std::map<std::string, shared> by_place_;
};

}  // namespace kerntime
