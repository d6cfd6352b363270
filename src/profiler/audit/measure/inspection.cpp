#include "audit/measure/inspection.hpp"

#include "model/op_facts.hpp"
#include "recording/modules.hpp"

namespace kerntime {
namespace {

constexpr std::size_t ops_per_block = 32;
constexpr std::size_t most_op_runs = 4096;
constexpr std::size_t most_loads = 100'000;
constexpr nanos clock_slack = 10us;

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

void note_op(std::vector<op_run>& work, u32 thread, nanos submitted, bool covered) {
  if (!work.empty() && work.back().covered == covered) {
    work.back().submitted.end = submitted + 1ns;
  } else if (work.size() < most_op_runs) {
    work.push_back({thread, {submitted, submitted + 1ns}, covered});
  }
}

}  // namespace

std::span<const op_row> work_in_flight::candidates(u32 thread, nanos submitted, nanos ended) {
  const thread_rows& source = rows.threads[thread];
  const auto [known, is_new] = latest_end_.try_emplace(thread);
  std::vector<nanos>& latest = known->second;
  for (std::size_t i = 0; is_new && i < source.ops.size(); ++i) {
    if (i % ops_per_block == 0) latest.push_back(latest.empty() ? 0ns : latest.back());
    latest.back() = std::max(latest.back(), source.ops[i].end());
  }
  const std::size_t end = source.first_op(first_from(source.calls, submitted));
  const auto block =
      static_cast<std::size_t>(std::ranges::upper_bound(latest, ended) - latest.begin());
  return std::span(source.ops).first(end).subspan(std::min(block * ops_per_block, end));
}

void inspection::thread_work::add(const thread_work& other) {
  const u32 failure = other.found.failure != 0 ? other.found.failure : found.failure;
  found += other.found;
  found.failure = failure;
  found.work_hull = found.work_hull.hull(other.found.work_hull);
  std::ranges::copy(other.found.work, std::back_inserter(found.work));
  covered += other.covered;
  covered_hull = covered_hull.hull(other.covered_hull);
  last_missed_end = std::max(last_missed_end, other.last_missed_end);
  missed_is_timed_elsewhere &= other.missed_is_timed_elsewhere;
  if (!called_back) called_back = other.called_back;
}

inspection::inspection(process_setting& setting, const asked_lap& asked)
    : setting_(setting), run_(setting.run), asked_(asked), lap_(*asked.which) {
  const event_reading* events = lap_.events;
  if (events != nullptr && events->start && events->stop)
    std::tie(start_mark_, stop_mark_) = std::pair(events->start.get(), events->stop.get());
  measured_ = start_mark_ != nullptr
                  ? interval{start_mark_->fires_at, start_mark_->fires_at + lap_.reading}
                  : lap_.when;
  work_.thread = lap_.thread;
  contents& found = work_.found;
  found.laps = 1;
  found.measured = measured_;
  found.reading = lap_.reading;
  found.elapsed = events != nullptr ? lap_.reading : lap_.when.length();
  found.has_opaque_call = setting.order.has_opaque_call(lap_.when);
  const interval window{lap_.when.start, std::max(lap_.when.end, lap_.when.start + 1ns)};
  found.whole = run_.is_whole(setting.process, window) ||
                (events == nullptr && run_.lacks_only_unfinished_work(setting.process, window));
  if (events != nullptr && run_.kind(events->call).status != 0) {
    found.failed_readings = 1;
    found.failure = run_.kind(events->call).status;
  } else if (events != nullptr && events->races_stop) {
    found.lucky_readings = 1;
  }
}

void inspection::gather(const slice& rows) {
  const interval when = lap_.when.clipped(rows.span);
  if (when.empty()) return;
  take_calls(rows.threads[lap_.thread], when, work_);
  take_compiling(rows.threads[lap_.thread], when);
  for (const u32 t : setting_.cuda_threads) {
    if (t == lap_.thread || rows.threads[t].calls_in(when).empty()) continue;
    auto other = std::ranges::lower_bound(others_, t, {}, &thread_work::thread);
    if (other == others_.end() || other->thread != t) (other = others_.emplace(other))->thread = t;
    take_calls(rows.threads[t], when, *other);
  }
  setting_.budget -= std::ssize(setting_.cuda_threads);
}

// What a script's library is seen to compile or import, on the timer's own thread.
void inspection::take_compiling(const thread_rows& source, interval when) {
  for (const range_row& range : starting_in(source.ranges, when)) {
    --setting_.budget;
    if (marks_compiling(run_.string(range.name)) && before_loads_.size() < most_loads)
      before_loads_.push_back(range.when());
  }
  for (const sample_row& sample : starting_in(source.samples, when)) {
    --setting_.budget;
    const bool imports = is_python_importer(run_.string(run_.recorded.frames[sample.stack].file));
    if (std::exchange(was_importing_, imports) && imports) {
      importing_.back().end = sample.start;
    } else if (imports) {
      importing_.push_back({sample.start - sample.weight, sample.start});
    }
  }
}

void inspection::take_calls(const thread_rows& source, interval when, thread_work& work) {
  const auto calls = source.calls_in(when);
  setting_.budget -= static_cast<std::int64_t>(calls.size());
  contents& found = work.found;
  for (const std::size_t i : calls) {
    for (const op_row& op : source.ops_of(i)) take_op(source, op, work);
    const call_role role = run_.role(source.calls[i]);
    const nanos pause = source.calls[i].start - work.last_submission;
    if (is_submission(role) && source.number == lap_.thread && found.submissions > 0 &&
        pause > found.longest_pause)
      std::tie(found.longest_pause, found.submissions_before_pause) =
          std::pair(pause, found.submissions);
    if (is_submission(role)) work.last_submission = source.calls[i].end();
    if (role == call_role::module_load && before_loads_.size() < most_loads &&
        loads_compiled_code(run_.recorded, run_.kind(source.calls[i])))
      before_loads_.push_back(
          {std::max(work.last_submission, lap_.when.start), source.calls[i].start});
    if (source.number != lap_.thread && lap_.events != nullptr) continue;
    const u32 status = run_.kind(source.calls[i]).status;
    found.submissions += is_submission(role) ? 1 : 0;
    found.waits += is_wait(role) && status == 0 ? 1 : 0;
    found.has_implicit_wait |= role == call_role::release || is_copy(role);
    if (status != 0 &&
        ((is_launch(role) && status != status_never_returned) || is_device_fault(status))) {
      found.failed_launches += is_launch(role) || found.failed_launches == 0 ? 1 : 0;
      found.failure = status;
    }
  }
}

void inspection::take_op(const thread_rows& source, const op_row& op, thread_work& work) {
  const op_kind& kind = run_.kind(op);
  const stream_position position = run_.position_of(source, op);
  const bool own = source.number == lap_.thread;
  const stack_id from = run_.kind(source.calls[op.call]).stack;
  bool covered = false;
  if (lap_.events == nullptr) {
    // A host callback can end a wait, as in JAX. Then only the timestamps show what that covered.
    covered = setting_.order.wait_for(position).returned <= lap_.when.end;
    if (!covered && work_.found.has_opaque_call && kind.finished && op.end() <= lap_.when.end) {
      covered = true;
      if (!work.called_back) work.called_back = position;
    }
  } else if (stop_mark_ != nullptr) {
    // The start event may itself be held up, behind other work, until after this has run.
    const bool ran_before_start = op.start + op.duration / 2 + clock_slack < measured_.start;
    covered = setting_.order.precedes(position, *stop_mark_) && !ran_before_start;
    if (!own && !covered) return;
  }
  contents& found = work.found;
  const nanos pause = op.start - std::max(found.work_hull.end, 0ns);
  note_op(found.work, source.number, position.submitted_until, covered);
  found.work_hull = found.work_hull.hull({std::min(op.start, position.submitted_until), op.end()});
  found.whole &= kind.finished || !covered;
  found.has_unfinished_work |= !kind.finished;
  found.submitted.add(kind, op.duration, from);
  if (const nanos most = run_.costs.most_added_to(kind, op.duration); most > 0ns) {
    found.most_added_by_tracing += most;
    found.added_to_kernels += run_.costs.likely_added_to(kind, op.duration);
  }
  if (kind.type == op_type::kernel && run_.role(source.calls[op.call]) == call_role::graph_launch)
    found.added_to_kernels += run_.costs.likely_added_to_node(op.duration, pause);
  if (covered) {
    work.covered.add(kind, op.duration, from);
    work.covered_hull = work.covered_hull.hull(op.when());
    return;
  }
  found.missed.add(kind, op.duration, from);
  work.last_missed_end = std::max(work.last_missed_end, op.end());
  found.missed_by_live_thread |=
      !own && !lap_.when.contains(run_.recorded.threads[source.number].info.end) &&
      !setting_.servants.contains(source.number);
  work.missed_is_timed_elsewhere &= stop_mark_ != nullptr &&
                                    position.stream != stop_mark_->stream &&
                                    setting_.timed_by_events[position.stream].covers(
                                        {position.submitted_until, position.submitted_until});
}

// Another thread's work is the timer's if that thread ends inside. So is that of a pool that was
// quiet, if it leaves the waiting to others, or if the timer's own thread only stands by. A
// thread that only computes beside them has no share in it.
bool inspection::works_for_timer(const thread_rows& other, const thread_work& theirs,
                                 bool own_work) const {
  if (lap_.events != nullptr || setting_.servants.contains(other.number)) return true;
  if (!own_work && work_.found.waits == 0 && !asked_.could_stand_by) return false;
  const bool begins_inside = run_.threads[other.number].first_call >= lap_.when.start;
  if (lap_.when.contains(run_.recorded.threads[other.number].info.end) &&
      (begins_inside || !own_work))
    return true;
  const std::size_t first = first_from(other.calls, lap_.when.start);
  const std::size_t ops_before = other.first_op(first);
  const bool was_busy = (first > 0 && other.calls[first - 1].end() > lap_.when.start) ||
                        (ops_before > 0 && other.ops[ops_before - 1].end() > lap_.when.start);
  const bool is_awaited = theirs.covered.count() > 0 && theirs.found.missed.count() == 0 &&
                          theirs.found.waits == 0 && !theirs.found.has_implicit_wait;
  return !was_busy && (is_awaited || (!own_work && asked_.could_stand_by));
}

void inspection::conclude_gathering(work_in_flight& earlier) {
  contents& found = work_.found;
  const bool own_work = found.submissions > 0;
  if (own_work) std::ranges::copy(std::exchange(importing_, {}), std::back_inserter(before_loads_));
  if (!before_loads_.empty()) compiling_ = interval_set(std::move(before_loads_));
  for (const thread_work& other : std::exchange(others_, {})) {
    if (!works_for_timer(earlier.rows.threads[other.thread], other, own_work)) continue;
    work_.add(other);
    if (lap_.events == nullptr && other.found.submissions > 0)
      helpers_.emplace_back(other.thread, ledger{});
  }
  if (found.failed_readings > 0) return;
  // With a pair of events on each stream, each pair is about its own stream's work.
  if (work_.missed_is_timed_elsewhere && work_.covered.count() > 0) {
    found.submitted = work_.covered;
    found.missed = {};
    if (std::erase_if(found.work, [](const op_run& some) { return !some.covered; }) > 0)
      found.work_hull = work_.covered_hull.hull({found.work[0].submitted.start, 0ns});
    work_.last_missed_end = 0ns;
  }
  found.overhang = std::max(work_.last_missed_end - measured_.end, 0ns);
  const bool may_be_held_up =
      lap_.events != nullptr || found.waits > 0 || found.has_implicit_wait || work_.called_back;
  earlier_end_ = may_be_held_up ? find_earlier_work(earlier) : lap_.when.start;
}

// The work that was submitted before the start, but had to end before the stop. Gives its end.
nanos inspection::find_earlier_work(work_in_flight& earlier) {
  nanos end = measured_.start;
  for (const u32 t : setting_.cuda_threads) {
    const auto ops = earlier.candidates(t, lap_.when.start, measured_.start);
    setting_.budget -= std::ssize(ops);
    for (std::size_t i = ops.size(); i-- > 0;) {
      const op_row& op = ops[i];
      if (op.end() <= measured_.start || op.end() > measured_.end + clock_slack) continue;
      const stream_position position = run_.position_of(earlier.rows.threads[t], op);
      const completed_wait wait = setting_.order.wait_for(position);
      // Another thread may have done that waiting, for work that has nothing to do with this timer.
      const bool held_up =
          stop_mark_ != nullptr
              ? setting_.order.precedes(position, *stop_mark_)
              : (wait.returned <= lap_.when.end &&
                 (t == lap_.thread || wait.thread == lap_.thread)) ||
                    (work_.called_back && work_.called_back->stream == position.stream);
      if (!held_up) continue;
      work_.found.earlier.add(
          run_.kind(op), op.when().clipped(measured_).length(),
          op.call == no_call ? 0 : run_.kind(earlier.rows.threads[t].calls[op.call]).stack);
      end = std::max(end, op.end());
    }
  }
  return std::min(end, measured_.end);
}

bool inspection::reaches_past(nanos moment) const {
  const nanos work_end = lap_.events != nullptr ? work_.covered_hull.end : 0ns;
  return moment != all_time.end && std::max({lap_.when.end, measured_.end, work_end}) > moment;
}

void inspection::split(const slice_index& part) {
  if (work_.found.failed_readings > 0) return;
  lap_.events != nullptr ? split_event_reading(part) : split_host_time(part);
  work_.found.page_faults +=
      part.page_faults(setting_.process).overlap(measured_.clipped(part.rows.span));
}

// Tracing's cost is put at the start of a call, where the last kernel may still be running. If the
// GPU then stands idle in the same launch, that cost has held it up all the same.
nanos inspection::take_hidden_cost(const host_timeline::piece& piece, nanos& idle) {
  const bool goes_on = std::exchange(last_piece_, piece.what) == piece.what;
  if (piece.what == category::launch) return draw(idle, draw(hidden_cost_, idle));
  if (!goes_on) hidden_cost_ = 0ns;
  if (piece.what == category::recorder) hidden_cost_ += piece.when.length() - idle;
  return 0ns;
}

// Time goes to the GPU's work wherever the timer was held up by that work; the rest is the host's.
void inspection::split_host_time(const slice_index& part) {
  const gpu_busy& busy = part.busy(setting_.process);
  holdings& holds = work_.found.holds;
  const bool waited = work_.covered.count() > 0;
  const interval own_work = waited ? work_.covered_hull : interval{};
  // Work that ran alongside the earlier work would have taken that time anyway.
  const interval behind_earlier{lap_.when.start, waited && own_work.end >= earlier_end_
                                                     ? std::min(earlier_end_, own_work.start)
                                                     : earlier_end_};
  part.timeline(lap_.thread).walk(lap_.when, [&](const host_timeline::piece& piece) {
    own_time_[piece.what] += piece.when.length();
    nanos rest = piece.when.length();
    const interval ours = piece.when.clipped(own_work);
    const nanos in_kernels = draw(rest, busy.kernels.overlap(ours));
    holds.kernels += in_kernels;
    if (piece.what != category::host_code) kernels_running_ += in_kernels;
    holds.copies += draw(rest, busy.copies_alone.overlap(ours));
    holds.recorder += take_hidden_cost(piece, rest);
    if (piece.what == category::kernel_wait || piece.what == category::copy)
      holds.earlier_work += draw(rest, piece.when.clipped(behind_earlier).length());
    if (piece.what == category::host_code && work_.called_back)
      holds.earlier_work += draw(
          rest,
          piece.when.clipped({work_.called_back->submitted_until, behind_earlier.end}).length());
    // Polling a query, or blocked on a full queue, without seeing the work to its end.
    if (piece.what == category::kernel_wait && !waited)
      holds.kernels += draw(rest, busy.kernels.overlap(piece.when));
    if (piece.what == category::host_code)
      work_.found.compiling += draw(rest, compiling_.overlap(piece.when));
    holding_for(holds, piece.what) += rest;
    if (piece.what == category::mpi) holds.mpi += rest;
  });
  for (auto& [helper, theirs] : helpers_) theirs += part.timeline(helper).add_up(lap_.when);
}

void inspection::split_event_reading(const slice_index& part) {
  const gpu_busy& busy = part.busy(setting_.process);
  const interval hull = work_.covered_hull.clipped(part.rows.span);
  kernels_running_ += busy.kernels.overlap(hull);
  copies_running_ += busy.copies_alone.overlap(hull);
  part.timeline(lap_.thread)
      .walk(lap_.when.clipped(measured_), [&](const host_timeline::piece& piece) {
        nanos rest = piece.when.length() - busy.overlap(piece.when.clipped(hull));
        idle_.recorder += take_hidden_cost(piece, rest);
        if (piece.what == category::host_code)
          work_.found.compiling += draw(rest, compiling_.overlap(piece.when));
        holding_for(idle_, piece.what) += rest;
      });
}

// The events' own times are not recorded, only their difference, so that is shared out.
void inspection::share_out_event_reading() {
  holdings& holds = work_.found.holds;
  const work_tally& covered = work_.covered;
  nanos rest = lap_.reading;
  holds.kernels = draw(rest, std::min(covered.kernel_time, kernels_running_));
  holds.copies = draw(rest, covered.kernels == 0 ? covered.copy_time
                                                 : std::min(covered.copy_time, copies_running_));
  holds.earlier_work = draw(rest, earlier_end_ - measured_.start);
  holds.recorder = draw(rest, idle_.recorder);
  holds.one_time = draw(rest, idle_.one_time);
  work_.found.compiling = draw(rest, work_.found.compiling);
  holds.allocation = draw(rest, idle_.allocation);
  holds.copies += draw(rest, idle_.copies);
  holds.host = draw(rest, idle_.host);
  holds.launch = rest;
}

const contents& inspection::finish() {
  contents& found = work_.found;
  if (found.failed_readings > 0) return found;
  if (lap_.events != nullptr) share_out_event_reading();
  found.holds.recorder +=
      draw(found.holds.kernels, scaled(std::min(kernels_running_, found.holds.kernels),
                                       ratio(found.added_to_kernels, found.submitted.kernel_time)));
  for (const auto& [helper, theirs] : helpers_) {
    own_time_ += theirs;
    if (found.holds.one_time == 0ns || run_.threads[helper].is_helper)
      found.holds.one_time +=
          draw(found.holds.host, theirs[category::cuda_startup] + theirs[category::module_load]);
  }
  found.holds.one_time += found.compiling;
  // A new thread attaches to CUDA in a moment, which is not what makes a lap of loading long.
  found.laps_with_startup =
      4 * own_time_[category::cuda_startup] > own_time_[category::module_load] ? 1 : 0;
  return found;
}

}  // namespace kerntime
