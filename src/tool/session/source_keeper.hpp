#pragma once

#include <map>
#include <set>

#include "model/source_location.hpp"
#include "recording/journal.hpp"

namespace kerntime {

// Adds to a journal the lines of source code that a report quotes.
class source_keeper {
 public:
  explicit source_keeper(journal& out) : out_(out) {}

  void keep_timers(std::span<const std::pair<source_location, source_location>> timers);
  // The user's lines in a program's stacks, and their neighbours.
  void keep_stacks(const recording& recorded);

 private:
  void want(const std::string& file, u32 line);
  void read_wanted();

  journal& out_;
  std::size_t frames_seen_ = 0, frames_quoted_ = 0;
  std::set<std::pair<std::string, u32>> kept_;
  std::map<std::string, std::set<u32>> wanted_;
};

}  // namespace kerntime
