#pragma once

#include "audit/measure/contents.hpp"
#include "model/host_timeline.hpp"

namespace kerntime {

struct asked_lap {
  const lap* which;
  u32 timer;
  bool could_stand_by;  // its thread may be waiting for other threads, not working itself
  bool is_unmatched = false;
};

// What the inspections of one process's laps share.
struct process_setting {
  const run_index& run;
  std::size_t process;
  const gpu_order& order;
  std::vector<u32> cuda_threads;
  // Under an interpreter, helper threads and those that never wait for their own work.
  std::set<u32> servants;
  std::unordered_map<u32, interval_set> timed_by_events;  // by stream
  std::int64_t budget;
};

// Finds the ops of a slice that had been submitted by one moment, and not ended by another.
class work_in_flight {
 public:
  explicit work_in_flight(const slice& source) : rows(source) {}

  // The thread's ops that were submitted before `submitted`, less a front part that ended by
  // `ended`.
  std::span<const op_row> candidates(u32 thread, nanos submitted, nanos ended);

  const slice& rows;

 private:
  // By thread, for each block of ops: the latest end among them and all before them.
  std::unordered_map<u32, std::vector<nanos>> latest_end_;
};

// Works out what one lap held and missed, in two steps: its work, and then its time.
class inspection {
 public:
  inspection(process_setting& setting, const asked_lap& asked);

  // Give it each slice from the lap's start to its stop.
  void gather(const slice& rows);
  // `earlier` is of the slice in which the lap starts.
  void conclude_gathering(work_in_flight& earlier);
  // Give it each slice from the lap's start on, while it reaches past the one before.
  void split(const slice_index& part);
  bool reaches_past(nanos moment) const;
  const contents& finish();

  const asked_lap& asked() const { return asked_; }

 private:
  // What one thread submitted inside the lap.
  struct thread_work {
    u32 thread = 0;
    contents found;
    work_tally covered;
    interval covered_hull{never, 0ns};
    nanos last_missed_end{};
    bool missed_is_timed_elsewhere = true;
    std::optional<stream_position> called_back;  // the last work that only a callback waited for
    nanos last_submission{};

    void add(const thread_work& other);
  };

  void take_compiling(const thread_rows& source, interval when);
  void take_calls(const thread_rows& source, interval when, thread_work& work);
  void take_op(const thread_rows& source, const op_row& op, thread_work& work);
  bool works_for_timer(const thread_rows& other, const thread_work& theirs, bool own_work) const;
  nanos find_earlier_work(work_in_flight& earlier);
  nanos take_hidden_cost(const host_timeline::piece& piece, nanos& idle);
  void split_host_time(const slice_index& part);
  void split_event_reading(const slice_index& part);
  void share_out_event_reading();

  process_setting& setting_;
  const run_index& run_;
  asked_lap asked_;
  const lap& lap_;
  const event_mark* start_mark_ = nullptr;
  const event_mark* stop_mark_ = nullptr;
  interval measured_;  // the stretch that the reading stands for
  thread_work work_;
  std::vector<thread_work> others_;  // until gathering is concluded
  nanos earlier_end_{};
  bool was_importing_ = false;                      // at the last sample
  std::vector<interval> before_loads_, importing_;  // until gathering is concluded
  interval_set compiling_;

  std::vector<std::pair<u32, ledger>> helpers_;  // other threads that worked for it
  ledger own_time_;
  category last_piece_ = category::host_code;
  nanos hidden_cost_{};
  holdings idle_;  // between events: what the host did while their work was not running
  // For a host clock, only while the thread was in a CUDA call, and so held up.
  nanos kernels_running_{}, copies_running_{};
};

}  // namespace kerntime
