#pragma once

#include "model/run_facts.hpp"
#include "model/user_lines.hpp"

namespace kerntime {

// Something that a thread does again and again: a call from one place, or the start of a range.
struct step_mark {
  enum class type : u8 {
    call_with_work,  // told apart by its kernel too
    first_of_run,    // a call that does not directly follow one from the same place
    range,
  };

  type what = type::call_with_work;
  site_id site = 0;
  u32 name = 0;  // the call's, or a hash of a range's without its digits
  string_id work = 0;

  step_mark as_first_of_run() const { return {type::first_of_run, site, name, 0}; }
  auto operator<=>(const step_mark&) const = default;
};

// Goes through one thread's marks, slice after slice.
class mark_reader {
 public:
  mark_reader(const run_facts& run, const user_lines& lines) : run_(run), lines_(lines) {}

  // Calls on_call(index, mark, starts_a_run) and on_range(row, mark), in order of time.
  void read(const thread_rows& thread, interval span, auto on_call, auto on_range) {
    auto ranges = starting_in(thread.ranges, span);
    const auto ranges_until = [&](nanos moment) {
      for (; !ranges.empty() && ranges[0].start <= moment; ranges = ranges.subspan(1))
        on_range(ranges[0], step_mark{step_mark::type::range, 0, range_name(ranges[0].name), 0});
    };
    for (const std::size_t i : thread.calls_in(span)) {
      const call_row& call = thread.calls[i];
      const call_role role = run_.role(call);
      const auto ops = thread.ops_of(i);
      if (ops.empty() && !is_allocation(role) && (!is_wait(role) || is_query(role))) continue;
      ranges_until(call.start);
      const call_kind& kind = run_.kind(call);
      const site_id site = lines_.sites.site_of(kind.stack);
      const bool has_one_name = role != call_role::graph_launch && !ops.empty();
      on_call(i, step_mark{{}, site, kind.name, has_one_name ? run_.kind(ops[0]).name : 0},
              std::exchange(last_site_, site) != site);
    }
    ranges_until(never);
  }

 private:
  u32 range_name(string_id name) const;

  const run_facts& run_;
  const user_lines& lines_;
  site_id last_site_ = 0;
};

struct loop {
  u32 thread = 0;
  std::vector<u32> helpers;       // a script's threads that have no lines, as its backward pass
  std::optional<step_mark> mark;  // which starts each step. Without it, the run is one step.
  u64 count = 1;
  u64 warm_up = 0;
  interval starts;  // of its first step and its last. Without a mark, all of the GPU's work.
  path_id first = 0, last = 0;  // its lines in the function that holds it
  string_id range = 0;          // an example of its name, if a range marks the steps
  nanos backlog_ends{};         // the earlier work that held up its first step

  bool includes(u32 other) const {
    return other == thread || std::ranges::count(helpers, other) > 0;
  }
};

// Give it each slice in turn, from any on.
class step_starts {
 public:
  step_starts(const run_facts& run, const user_lines& lines, const loop& of)
      : marks_(run, lines), loop_(of) {}

  std::vector<nanos> in(const slice& rows);

 private:
  mark_reader marks_;
  const loop& loop_;
};

}  // namespace kerntime
