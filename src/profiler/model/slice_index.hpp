#pragma once

#include "model/run_index.hpp"

namespace kerntime {

// When a GPU was at work. Copies include memsets and managed-memory migration.
struct gpu_busy {
  interval_set kernels;
  interval_set copies;
  interval_set copies_alone;  // while no kernel ran

  nanos overlap(interval window) const {
    return kernels.overlap(window) + copies_alone.overlap(window);
  }
};

class host_timeline;

// A slice, with what a second pass derives from it. All of that is complete inside its span.
class slice_index {
 public:
  // `order` is ready when it has been advanced over the slice. Only timelines need it.
  slice_index(const run_index& whole, const slice& source,
              std::shared_future<const run_order*> order);
  slice_index(const slice_index&) = delete;
  slice_index& operator=(const slice_index&) = delete;
  ~slice_index();

  const gpu_busy& busy(std::size_t process) const { return busy_[process]; }
  // Over all processes.
  const gpu_busy& busy() const { return only_busy_ != nullptr ? *only_busy_ : all_busy_; }
  // While managed memory held up a kernel or the host.
  const interval_set& page_faults(std::size_t process) const { return page_faults_[process]; }

  // For a wait on a stream or an event, or a blocking copy: the earlier work that it waited for.
  // Nothing if the call was brief, or if the order is not known.
  std::optional<work_ends> awaited_by(u32 thread, const call_row& call) const;

  const host_timeline& timeline(u32 thread) const;

  const run_index& run;
  const slice& rows;

 private:
  void index_process(std::size_t process);
  void combine_busy_times();

  std::shared_future<const run_order*> order_;
  std::vector<gpu_busy> busy_;
  std::vector<interval_set> page_faults_;
  gpu_busy all_busy_;
  const gpu_busy* only_busy_ = nullptr;
  mutable std::vector<std::unique_ptr<host_timeline>> timelines_;  // made when first asked for
};

// One pass over the run, which is reported as the progress of `task`. The visitors may run on
// threads of their own, side by side. Only the first may use the run's cursor.
using slice_visitor = std::function<void(const slice_index&)>;
void each_slice(const run_index& run, std::string_view task,
                const std::vector<slice_visitor>& visitors);

}  // namespace kerntime
