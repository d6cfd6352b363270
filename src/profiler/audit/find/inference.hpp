#pragma once

#include "audit/find/series.hpp"

namespace kerntime {

struct inferred_pair {
  site_id start;
  site_id stop;
  bool in_doubt;
};

// Pairs reads by their call stacks alone, leaving out the sites that are spoken for.
std::vector<inferred_pair> infer_pairs(const read_sequence& sequence, const site_tree& sites,
                                       std::span<const output_line> lines,
                                       const std::set<site_id>& taken);

}  // namespace kerntime
