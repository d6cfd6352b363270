#pragma once

#include "compare/saved/figures.hpp"

namespace kerntime {

enum class change_verdict { slower, faster, unclear, same };

struct change {
  std::string group;
  std::string name;
  duration before{}, after{};
  // As shares of `before`. There is no `high` where `before` could be zero.
  double share = 0, low = 0;
  std::optional<double> high;
  change_verdict verdict = change_verdict::unclear;
  bool fails_gate = false;
  bool may_pass_gate_by_noise = false;
  std::string remark;
};

struct lone_figure {
  std::string name;
  std::optional<duration> time;
  std::string problem;
  bool fails_gate = false;
};

struct diff_options {
  std::optional<double> fail_above;
  std::optional<double> noise;  // replaces each figure's share of noise between processes
  bool allow_incomplete = false;
};

struct difference {
  std::string old_file, new_file;
  diff_options options;
  std::vector<std::string> warnings;
  std::vector<change> changes;
  std::vector<lone_figure> added, removed;
  std::vector<lone_figure> untimed;  // failed or skipped, on either side
  bool noise_is_assumed = false;
  std::vector<std::string> gaps;  // why not everything could be compared

  std::size_t count(change_verdict verdict) const;
  std::size_t gate_failures() const;
  bool lacks_evidence() const {
    return options.fail_above && !options.allow_incomplete && !gaps.empty();
  }
  bool fails_gate() const { return gate_failures() > 0 || lacks_evidence(); }
};

const char* name_of(change_verdict verdict);

// Throws if the two are of different kinds, or have nothing in common.
difference find_difference(const std::string& old_file, figure_set before,
                           const std::string& new_file, figure_set after,
                           const diff_options& options);

}  // namespace kerntime
