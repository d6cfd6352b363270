#pragma once

#include <deque>
#include <set>

#include "collect/cupti_clock.hpp"
#include "collect/device_numbers.hpp"
#include "collect/recent_calls.hpp"
#include "recording/journal.hpp"

namespace kerntime {

// Moves what CUPTI timed in one process onto the run's clock, and gives each op and overhead to its
// thread. Names must be the journal's already.
class gpu_links {
 public:
  gpu_links(journal& out, device_numbers& numbers, collected_threads& threads)
      : out_(out), numbers_(numbers), threads_(threads) {}

  void add(const recent_calls::call& call) { calls_.add(call); }
  void add(const spool::op& op);
  void add(const spool::early_op& early) { early_ops_[early.buffer].push_back(early.work); }
  void add(const spool::buffer_returned& returned);
  void add(const spool::overhead& overhead);
  void add(const migration_row& migration);
  void add(const spool::clock_pair& pair) { clock_.add(pair); }
  void add(const spool::parent_kernel& kernel) { parent_kernels_.insert(kernel.name); }
  void add(const spool::local_memory& kernel) { local_bytes_[kernel.name] = kernel.bytes; }
  void add(const spool::counted& launch) { counted_.push_back(launch); }
  void add(const spool::gpu& device);

  // Hands on what is old enough that its clock and its call are known, or with `is_last` all of it.
  // Work waits for a call that is among `open_calls`, and for any while the spool has a backlog.
  // Gives whether anything was handed on.
  bool settle(nanos now, const std::set<u32>& open_calls, bool has_backlog, bool is_last);
  // Drafts the work that CUPTI still holds back, and the kernel that holds it up, if any.
  void draft_held_work(const spool::op* stalled);

  // For a process that has gone. It gives the table's memory back once no work is waiting.
  void forget_calls() {
    if (waiting_.empty() && early_ops_.empty()) calls_ = {};
  }

  u32 clock_steps() const { return clock_.steps(); }

  // For the caller to take.
  std::vector<migration_row> migrations;
  std::vector<device_row> devices;

 private:
  // On CUPTI's clock. An op's `call` is its correlation id, and its kind is one of `kinds_`.
  struct arrival {
    nanos came{};
    nanos latest_end = -never;
    std::vector<op_row> ops;
    std::vector<spool::overhead> overheads;
    std::vector<migration_row> migrations;
  };

  op_row row_of(const spool::op& op) {
    return {{op.start, op.duration}, kind_(op.kind), op.correlation};
  }
  u32 shared_kind(u32 own);
  void hand_on(const arrival& rows);
  bool link(const op_row& op, thread_rows collected_thread::*into);
  void leave_unlinked(const op_row& op, thread_rows collected_thread::*into);

  journal& out_;
  device_numbers& numbers_;
  collected_threads& threads_;
  cupti_clock clock_;
  recent_calls calls_;
  arrival arriving_;
  std::deque<arrival> waiting_;
  std::vector<op_row> without_call_, long_without_call_;
  std::vector<op_kind> kinds_;
  interner<op_kind> kind_{kinds_};
  std::vector<std::optional<u32>> shared_kinds_;
  std::map<u32, u32> device_numbers_;
  std::set<string_id> parent_kernels_;
  std::map<string_id, u32> local_bytes_;
  std::vector<spool::counted> counted_;
  std::map<u32, std::vector<spool::op>> early_ops_;  // by buffer
  std::vector<u32> returned_buffers_;
};

}  // namespace kerntime
