#include "audit/measure/contents.hpp"

#include "model/op_facts.hpp"

namespace kerntime {
namespace {

constexpr std::size_t ops_per_block = 32;
constexpr std::size_t most_op_runs = 4096;
constexpr nanos clock_slack = 10us;

// Sums over overlapping laps are not bounded by the run's length.
void accumulate(nanos& total, nanos more) {
  total = std::min(total + std::min(more, never), never);
}

// Moves up to `wanted` out of a pool.
nanos draw(nanos& pool, nanos wanted) {
  const nanos drawn = std::clamp(wanted, 0ns, std::max(pool, 0ns));
  pool -= drawn;
  return drawn;
}

nanos& holding_for(holdings& holds, category what) {
  switch (what) {
    case category::cuda_startup:
    case category::module_load:
      return holds.one_time;
    case category::allocation:
      return holds.allocation;
    case category::copy:
      return holds.copies;
    case category::recorder:
      return holds.recorder;
    case category::launch:
    case category::kernel_wait:
    case category::other_cuda:
      return holds.launch;
    default:
      return holds.host;
  }
}

}  // namespace

void work_tally::add(const op_kind& kind, nanos duration) {
  const bool kernel = kind.type == op_type::kernel;
  *this +=
      {kernel ? 1U : 0U, kernel ? 0U : 1U, kernel ? duration : 0ns, kernel ? 0ns : duration, &kind,
       duration};
}

work_tally& work_tally::operator+=(const work_tally& other) {
  kernels += other.kernels;
  copies += other.copies;
  accumulate(kernel_time, other.kernel_time);
  accumulate(copy_time, other.copy_time);
  if (other.longest_time > longest_time)
    std::tie(longest, longest_time) = std::tie(other.longest, other.longest_time);
  return *this;
}

contents& contents::operator+=(const contents& other) {
  const auto times = [](auto& c) {
    return std::tuple_cat(
        std::tie(c.reading, c.elapsed, c.page_faults, c.most_added_by_tracing, c.overhang),
        holdings::fields(c.holds));
  };
  std::apply(
      [&](auto&... mine) {
        std::apply([&](auto... theirs) { (accumulate(mine, theirs), ...); }, times(other));
      },
      times(*this));
  submitted += other.submitted;
  missed += other.missed;
  earlier += other.earlier;
  laps += other.laps;
  submissions += other.submissions;
  waits += other.waits;
  failed_launches += other.failed_launches;
  failed_readings += other.failed_readings;
  laps_with_startup += other.laps_with_startup;
  laps_with_one_time_cost += other.laps_with_one_time_cost;
  whole &= other.whole;

  has_implicit_wait |= other.has_implicit_wait;
  missed_by_live_thread |= other.missed_by_live_thread;
  has_opaque_call |= other.has_opaque_call;
  if (failure == 0) failure = other.failure;
  return *this;
}

class lap_inspector::inspection {
 public:
  inspection(lap_inspector& owner, const lap& one, bool could_stand_by)
      : owner_(owner),
        run_(owner.run_),
        busy_(owner.process_.busy),
        lap_(one),
        could_stand_by_(could_stand_by) {
    const event_reading* events = one.events;
    if (events != nullptr && events->start && events->stop)
      std::tie(start_mark_, stop_mark_) = std::pair(events->start.get(), events->stop.get());
    measured_ = start_mark_ != nullptr
                    ? interval{start_mark_->fires_at, start_mark_->fires_at + one.reading}
                    : one.when;
  }

  contents run() {
    found_.laps = 1;
    found_.measured = measured_;
    found_.reading = lap_.reading;
    found_.elapsed = lap_.events != nullptr ? lap_.reading : lap_.when.length();
    found_.has_opaque_call = owner_.order_.has_opaque_call(lap_.when);
    if (lap_.events != nullptr && run_.kind(*lap_.events->call).status != 0) {
      found_.failed_readings = 1;
      found_.failure = run_.kind(*lap_.events->call).status;
    }
    take_calls(lap_.thread);
    const bool own_work = found_.submissions > 0;
    for (const u32 t : owner_.cuda_threads_) {
      if (t != lap_.thread && works_for_timer(t, own_work)) take_calls(t);
    }
    owner_.budget_ -= std::ssize(owner_.cuda_threads_);
    found_.whole &=
        owner_.process_.is_whole({lap_.when.start, std::max(lap_.when.end, lap_.when.start + 1ns)});
    if (found_.failed_readings > 0) return found_;
    // With a pair of events on each stream, each pair is about its own stream's work.
    if (missed_is_timed_elsewhere_ && covered_.count() > 0) {
      found_.submitted = covered_;
      found_.missed = {};
      std::erase_if(found_.work, [](const op_run& some) { return !some.covered; });
      last_missed_end_ = 0ns;
    }

    lap_.events != nullptr ? split_event_reading() : split_host_time();
    found_.overhang = std::max(last_missed_end_ - measured_.end, 0ns);
    found_.page_faults = owner_.process_.page_faults.overlap(measured_);
    found_.laps_with_one_time_cost = ratio(found_.holds.one_time, found_.net()) > 0.1 ? 1 : 0;
    return found_;
  }

 private:
  const thread_record& thread(u32 number) const { return run_.recorded.threads[number]; }
  u32 number_of(const thread_record& source) const {
    return static_cast<u32>(&source - run_.recorded.threads.data());
  }

  // Another thread's work is the timer's if that thread ends inside, or if the timer's own thread
  // only stands by while a pool that was quiet does it.
  bool works_for_timer(u32 number, bool own_work) const {
    if (lap_.events != nullptr || owner_.servants_.contains(number)) return true;
    const thread_record& other = thread(number);
    const std::size_t first = first_from(other.calls, lap_.when.start);
    if (lap_.when.contains(other.info.end) && (first == 0 || !own_work)) return true;
    const std::size_t ops_before = other.first_op(first);
    const bool was_busy = (first > 0 && other.calls[first - 1].end() > lap_.when.start) ||
                          (ops_before > 0 && other.ops[ops_before - 1].end() > lap_.when.start);
    return !own_work && !was_busy && could_stand_by_;
  }

  void take_calls(u32 number) {
    const thread_record& source = thread(number);
    const bool own = number == lap_.thread;
    const u64 before = found_.submissions;
    for (std::size_t i = first_from(source.calls, lap_.when.start);
         i < source.calls.size() && source.calls[i].start < lap_.when.end; ++i) {
      --owner_.budget_;
      for (const op_row& op : source.ops_of(i)) take_op(source, op, own);
      if (!own && lap_.events != nullptr) continue;
      const call_role role = run_.role(source.calls[i]);
      const u32 status = run_.kind(source.calls[i]).status;
      found_.submissions += is_submission(role) ? 1 : 0;
      found_.waits += is_wait(role) && status == 0 ? 1 : 0;
      found_.has_implicit_wait |= role == call_role::release || is_copy(role);
      if ((is_launch(role) && status != 0 && status != status_never_returned) ||
          is_device_fault(status)) {
        found_.failed_launches += is_launch(role) || found_.failed_launches == 0 ? 1 : 0;
        found_.failure = status;
      }
    }
    if (!own && lap_.events == nullptr && found_.submissions > before) helpers_.push_back(number);
  }

  void note_op(const thread_record& source, const op_row& op, bool covered) {
    const auto number = number_of(source);
    const auto index = static_cast<u32>(&op - source.ops.data());
    std::vector<op_run>& work = found_.work;
    if (!work.empty() && std::tie(work.back().thread, work.back().end, work.back().covered) ==
                             std::tie(number, index, covered)) {
      ++work.back().end;
    } else if (work.size() < most_op_runs) {
      work.push_back({number, index, index + 1, covered});
    }
  }

  void take_op(const thread_record& source, const op_row& op, bool own) {
    const op_kind& kind = run_.kind(op);
    bool covered = false;
    if (lap_.events == nullptr) {
      covered = owner_.order_.waited_at(source, op) <= lap_.when.end;
    } else if (stop_mark_ != nullptr) {
      // The start event may itself be held up, behind other work, until after this has run.
      const bool ran_before_start = op.start + op.duration / 2 + clock_slack < measured_.start;
      covered = owner_.order_.precedes(source, op, *stop_mark_) && !ran_before_start;
      if (!own && !covered) return;
    }
    note_op(source, op, covered);
    found_.whole &= kind.finished;
    found_.submitted.add(kind, op.duration);
    found_.most_added_by_tracing += most_added_by_tracing(kind, op.duration);
    if (covered) {
      covered_.add(kind, op.duration);
      covered_hull_ = {std::min(covered_hull_.start, op.start),
                       std::max(covered_hull_.end, op.end())};
      return;
    }
    found_.missed.add(kind, op.duration);
    last_missed_end_ = std::max(last_missed_end_, op.end());
    found_.missed_by_live_thread |= !own && !lap_.when.contains(source.info.end) &&
                                    !owner_.servants_.contains(number_of(source));
    const u32 stream = owner_.order_.stream_of(source, op);
    missed_is_timed_elsewhere_ &=
        stop_mark_ != nullptr && stream != stop_mark_->stream &&
        owner_.timed_by_events_[stream].covers({source.submitted(op), source.submitted(op)});
  }

  // When the work ended that was submitted before the start, but had to end before the stop.
  nanos earlier_work_end() {
    nanos end = measured_.start;
    for (const u32 t : owner_.cuda_threads_) {
      const thread_record& source = thread(t);
      const std::vector<nanos>& latest = owner_.latest_end_[t];
      for (std::size_t i = source.first_op(first_from(source.calls, lap_.when.start));
           i > 0 && latest[(i - 1) / ops_per_block] > measured_.start; --i) {
        --owner_.budget_;
        const op_row& op = source.ops[i - 1];
        if (op.end() <= measured_.start || op.end() > measured_.end + clock_slack) continue;
        const bool held_up = stop_mark_ != nullptr
                                 ? owner_.order_.precedes(source, op, *stop_mark_)
                                 : owner_.order_.waited_at(source, op) <= lap_.when.end;
        // Another thread may have done that waiting, for work that has nothing to do with this
        // timer.
        if (!held_up || (t != lap_.thread && stop_mark_ == nullptr && !waited_here(source, op)))
          continue;
        found_.earlier.add(run_.kind(op), op.when().clipped(measured_).length());
        end = std::max(end, op.end());
      }
    }
    return std::min(end, measured_.end);
  }

  bool waited_here(const thread_record& source, const op_row& op) const {
    const auto& calls = thread(lap_.thread).calls;
    const nanos returned = owner_.order_.waited_at(source, op);
    const std::size_t after = first_from(calls, returned);
    return after > 0 && calls[after - 1].end() == returned;
  }

  // Time goes to the GPU's work wherever the timer was held up by that work; the rest is the
  // host's.
  void split_host_time() {
    holdings& holds = found_.holds;
    const bool waited = covered_.count() > 0;
    const interval own_work = waited ? covered_hull_ : interval{};
    const nanos earlier_end =
        found_.waits > 0 || found_.has_implicit_wait ? earlier_work_end() : lap_.when.start;
    // Work that ran alongside the earlier work would have taken that time anyway.
    const interval behind_earlier{lap_.when.start, waited && covered_hull_.end >= earlier_end
                                                       ? std::min(earlier_end, own_work.start)
                                                       : earlier_end};
    ledger one_time;
    owner_.timelines_[lap_.thread].walk(lap_.when, [&](const host_timeline::piece& piece) {
      one_time[piece.what] += piece.when.length();
      nanos rest = piece.when.length();
      const interval ours = piece.when.clipped(own_work);
      const nanos kernels = draw(rest, busy_.kernels.overlap(ours));
      holds.kernels += kernels;
      holds.copies += draw(rest, busy_.copies_alone.overlap(ours));
      if (piece.what == category::kernel_wait || piece.what == category::copy) {
        holds.earlier_work += draw(rest, piece.when.clipped(behind_earlier).length());
      }
      // Polling a query, or blocked on a full queue, without seeing the work to its end.
      if (piece.what == category::kernel_wait && !waited)
        holds.kernels += draw(rest, busy_.kernels.overlap(piece.when));
      holding_for(holds, piece.what) += rest;
      if (piece.what == category::mpi) holds.mpi += rest;
    });
    for (const u32 helper : helpers_) {
      const ledger theirs = owner_.timelines_[helper].add_up(lap_.when);
      for (const category which : {category::cuda_startup, category::module_load})
        one_time[which] += theirs[which];
      if (holds.one_time == 0ns)
        holds.one_time =
            draw(holds.host, theirs[category::cuda_startup] + theirs[category::module_load]);
    }
    // A new thread attaches to CUDA in a moment, which is not what makes a lap of loading long.
    found_.laps_with_startup =
        4 * one_time[category::cuda_startup] > one_time[category::module_load] ? 1 : 0;
  }

  // The events' own times are not recorded, only their difference, so that is shared out.
  void split_event_reading() {
    holdings& holds = found_.holds;
    nanos rest = lap_.reading;
    const nanos earlier_end = earlier_work_end();
    holds.kernels =
        draw(rest, std::min(covered_.kernel_time, busy_.kernels.overlap(covered_hull_)));
    holds.copies = draw(
        rest, std::min(covered_.copy_time, busy_.copies_alone.overlap(covered_hull_) +
                                               (covered_.kernels == 0 ? covered_.copy_time : 0ns)));
    holds.earlier_work = draw(rest, earlier_end - measured_.start);

    holdings idle;
    owner_.timelines_[lap_.thread].walk(
        lap_.when.clipped(measured_), [&](const host_timeline::piece& piece) {
          holding_for(idle, piece.what) +=
              piece.when.length() - busy_.overlap(piece.when.clipped(covered_hull_));
        });
    holds.recorder = draw(rest, idle.recorder);
    holds.one_time = draw(rest, idle.one_time);
    holds.allocation = draw(rest, idle.allocation);
    holds.copies += draw(rest, idle.copies);
    holds.host = draw(rest, idle.host);
    holds.launch = rest;
  }

  lap_inspector& owner_;
  const run_index& run_;
  const gpu_busy& busy_;
  const lap& lap_;
  bool could_stand_by_;
  const event_mark* start_mark_ = nullptr;
  const event_mark* stop_mark_ = nullptr;
  interval measured_;  // the stretch that the reading stands for
  contents found_;
  work_tally covered_;
  interval covered_hull_{never, 0ns};
  nanos last_missed_end_{};
  bool missed_is_timed_elsewhere_ = true;
  std::vector<u32> helpers_;
};

lap_inspector::lap_inspector(const run_index& run, const process_index& process,
                             const std::vector<host_timeline>& timelines, const gpu_order& order)
    : run_(run), process_(process), timelines_(timelines), order_(order), budget_(200'000'000) {
  for (const u32 t : process.threads) {
    const thread_record& thread = run.recorded.threads[t];
    if (thread.calls.empty()) continue;
    cuda_threads_.push_back(t);
    if (run.info_of(thread).interpreter && thread.info.tid != run.info_of(thread).pid &&
        std::ranges::none_of(thread.calls, [&](auto& call) {
          return is_wait(run.role(call)) && !is_query(run.role(call));
        }))
      servants_.insert(t);
    std::vector<nanos>& latest = latest_end_[t];
    for (std::size_t i = 0; i < thread.ops.size(); ++i) {
      if (i % ops_per_block == 0) latest.push_back(latest.empty() ? 0ns : latest.back());
      latest.back() = std::max(latest.back(), thread.ops[i].end());
    }
  }
  std::unordered_map<u32, std::vector<interval>> timed;
  for (const event_reading& reading : order.readings()) {
    if (reading.start && reading.stop)
      timed[reading.stop->stream].push_back({reading.start->call.start, reading.stop->call.end});
  }
  for (auto& [stream, stretches] : timed)
    timed_by_events_[stream] = interval_set(std::move(stretches));
}

contents lap_inspector::inspect(const lap& one, bool could_stand_by) {
  if (budget_ > 0) return inspection(*this, one, could_stand_by).run();
  contents skipped;
  skipped.laps = 1;
  skipped.reading = one.reading;
  skipped.whole = false;
  return skipped;
}

}  // namespace kerntime
