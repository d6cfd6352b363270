#pragma once

#include "analysis/advice/advice.hpp"
#include "analysis/advice/changes.hpp"

namespace kerntime {

// A change, and what the graph's steps would take.
struct weighed_change {
  code_change made;
  nanos alone{};
  nanos with_earlier{};
};

// The changes that are worth making, in order. Each gains that much on top of those before it.
// Halving a kernel is no change that anyone can simply make, so it is not among them.
std::vector<weighed_change> best_changes(const change_maker& changes, const work_graph& graph);

nanos length_after(const code_change& made, const change_maker& changes, work_graph graph);

}  // namespace kerntime
