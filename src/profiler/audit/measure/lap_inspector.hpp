#pragma once

#include <list>

#include "audit/measure/inspection.hpp"

namespace kerntime {

// Measures one process's laps as the run's slices go by. It holds only the laps that are open.
class lap_inspector {
 public:
  using sink = std::function<void(const asked_lap&, const contents&)>;

  lap_inspector(const run_index& run, std::size_t process);

  // Ask before the first slice.
  void ask(const asked_lap& one) { waiting_.push_back(one); }

  // Gives what the laps held that end in this slice. Past a budget of work, which only very many
  // overlapping laps reach, a result is not whole.
  void inspect(const slice_index& part, const sink& take);

 private:
  void gather_ahead(std::list<inspection>& crossing, nanos from);

  process_setting setting_;
  std::vector<asked_lap> waiting_;  // in order of start, from `next_` on
  std::size_t next_ = 0;
  std::list<inspection> open_;
};

}  // namespace kerntime
