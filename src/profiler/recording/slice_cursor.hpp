#pragma once

#include <deque>
#include <future>

#include "recording/stored_run.hpp"

namespace kerntime {

// How to start work on a slice. A run that fits into one is too short to be worth threads.
inline std::launch launch_for(const slice& rows) {
  return rows.span == all_time ? std::launch::deferred : std::launch::deferred | std::launch::async;
}

// Goes through a recording slice by slice, holding a few at a time. Another thread loads the next.
class slice_cursor {
 public:
  using visitor = std::function<void(const slice&)>;

  // Over that part of the run, in slices of a fixed number of rows.
  explicit slice_cursor(const stored_run& stored, interval part = all_time);
  // Over the whole run, cut at these ascending moments.
  slice_cursor(const stored_run& stored, std::vector<nanos> cuts);

  // Visits the slices whose spans hold some of `when`, in order. The visitor may call this again.
  void each(interval when, const visitor& visit) const;
  // Visits all, and reports that as the progress of `task`.
  void each(std::string_view task, const visitor& visit) const;

  const stored_run& stored() const { return stored_; }

 private:
  using loading = std::shared_future<slice>;

  loading load(std::size_t number, std::launch how) const;
  interval span_of(std::size_t number) const { return {edges_[number], edges_[number + 1]}; }

  const stored_run& stored_;
  std::vector<nanos> edges_;
  mutable std::deque<std::pair<std::size_t, loading>> recent_;
};

}  // namespace kerntime
