#pragma once

#include "model/run_index.hpp"
#include "model/user_lines.hpp"

// A stretch of a run as a graph of what waited for what. Each part keeps the time that it took of
// itself, so that a replay can work out when it would happen if other parts were quicker.
namespace kerntime {

inline constexpr u32 no_node = ~u32{0};

struct node_range {
  u32 first = 0, count = 0;

  index_range indexes() const { return {first, std::size_t{first} + count}; }
};

// Host code, by the user's lines of the CUDA calls before and after it.
using gap_place = std::pair<path_id, path_id>;

struct call_node {
  interval recorded;
  u32 kind = 0;
  u32 previous = no_node;  // on the host
  bool on_lead = true;     // if not, it keeps its distance from the start of the lead's last call
  gap_place place;
  node_range ops, awaited;  // in `ops` and in `edges`

  nanos gap{};       // host code before it
  nanos own{};       // what it takes when there is nothing to wait for
  nanos tail{};      // from the end of the awaited work to its return
  nanos fixed{};     // starting CUDA, loading kernels, and MPI
  nanos recorder{};  // as far as that was measured
};

struct op_node {
  interval recorded;
  u32 kind = 0;
  u32 call = 0;
  node_range after;      // in `edges`: what CUDA orders it after
  u32 rival = no_node;   // what it followed only because both need the same part of the GPU
  bool is_free = false;  // only a change sets this: it has no order but that of its rivals

  nanos latency{};  // from its call's start, if nothing is ahead of it
  nanos lag{};      // from the end of what is ahead of it
  nanos length{};
};

struct work_graph {
  std::vector<call_node> calls;  // in order of start; the first starts the first step
  std::vector<op_node> ops;      // in order of submission
  std::vector<u32> edges;        // indexes of ops
  std::vector<u32> steps;        // the call that starts each, and one that follows the last
  // The usual ones.
  nanos launch_time{}, latency{}, lag{};

  std::span<const u32> of(node_range range) const {
    return std::span(edges).subspan(range.first, range.count);
  }
};

struct graph_request {
  u32 lead = 0;              // the thread whose steps these are
  std::vector<u32> helpers;  // threads that work while it waits for them, as in a backward pass
  interval when;             // from the start of a step, to the start of another or the end
  bool ends_with_a_step = false;
  std::function<std::vector<nanos>(const slice&)> step_starts;
};

// It takes whole steps until it has this many calls and ops.
inline constexpr std::size_t graph_budget = 150'000;

// Nothing if one step alone is too large to hold.
std::optional<work_graph> graph_of(const run_index& run, const user_lines& lines,
                                   const graph_request& request);

}  // namespace kerntime
