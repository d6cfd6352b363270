#pragma once

#include <map>

#include "model/sites.hpp"

namespace kerntime {

using line_id = u32;  // 0 is no line of the user's
// A line together with the user's lines that called it. 0 is none.
using path_id = u32;

struct user_line {
  source_location where;  // without debug information, only the function is known
  std::string code;       // empty if it was not kept
};

// Reduces stacks to the user's own lines, past the frames of CUDA, of libraries and of launch
// stubs.
class user_lines {
 public:
  explicit user_lines(const recording& recorded);

  path_id path_of(stack_id stack) const { return path_of_stack_[stack]; }
  line_id line(path_id path) const { return paths_[path].line; }
  path_id caller(path_id path) const { return paths_[path].caller; }
  const user_line& at(path_id path) const { return lines_[line(path)]; }
  std::size_t path_count() const { return paths_.size(); }
  std::span<const user_line> all() const { return lines_; }

  // The innermost path that both run through or end in.
  path_id common(path_id first, path_id second) const;
  // The part of `path` that ends one call below `outer`, or all of it if it goes no deeper.
  path_id below(path_id outer, path_id path) const;

  // What the user's line called, as in "Linear.forward" or "thrust::sort". Empty if it launched the
  // work itself.
  std::string library_call(stack_id stack) const;

  const site_tree sites;

 private:
  struct path_node {
    path_id caller = 0;
    line_id line = 0;
    u32 depth = 0;
  };

  bool is_own(const frame_row& frame, stack_id id) const;
  bool wraps_stub(const frame_row& caller, const frame_row& frame) const;

  const recording& recorded_;
  std::vector<user_line> lines_{{}};
  std::vector<path_node> paths_{{}};
  std::vector<path_id> path_of_stack_{0};
};

}  // namespace kerntime
