#pragma once

#include <set>

#include "audit/output_search.hpp"
#include "collect/collector.hpp"
#include "model/run_index.hpp"
#include "session/source_keeper.hpp"

namespace kerntime {

// Adds to a journal the lines of output that hold a timer's reading, and has the source lines
// kept. No other output reaches a recording.
class output_keeper {
 public:
  using stop_check = std::function<bool()>;

  // `stored` is what the journal has written so far.
  output_keeper(const collector& source, journal& out, const stored_run& stored, bool keeps_source)
      : source_(source), out_(out), stored_(stored) {
    if (keeps_source) sources_.emplace(out);
  }

  // A search sees those lines once the journal has been written.
  void keep_source();
  // While the program runs: searches what it has printed since the last time.
  void search_new_lines(const stop_check& should_stop);
  // When it has ended: searches all of its output, which replaces what was kept before.
  void search_all(const stop_check& should_stop);

 private:
  // The calls up to some moment, as far as finding timers needs them.
  struct followed_calls {
    explicit followed_calls(const recording& recorded) : run(recorded), order(run, true) {}

    void follow(const stored_run& stored, nanos moment);

    run_facts run;
    run_order order;
    enclosed_calls calls;
    nanos until = all_time.start;
  };

  void keep(std::size_t process, const kept_output& found, nanos after);

  const collector& source_;
  journal& out_;
  const stored_run& stored_;
  std::optional<source_keeper> sources_;
  std::optional<followed_calls> live_;
  nanos searched_until_ = all_time.start;
  nanos next_search_{};
  std::set<std::size_t> with_early_lines_;  // processes
};

}  // namespace kerntime
