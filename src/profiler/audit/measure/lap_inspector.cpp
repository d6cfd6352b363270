#include "audit/measure/lap_inspector.hpp"

namespace kerntime {
namespace {

constexpr std::int64_t free_steps = 200'000'000, steps_for_each_call = 10;
constexpr std::size_t most_open_laps = 20'000;

contents left_unmeasured(const lap& one) {
  contents skipped;
  skipped.laps = 1;
  skipped.reading = one.reading;
  skipped.whole = false;
  return skipped;
}

}  // namespace

lap_inspector::lap_inspector(const run_index& run, std::size_t process)
    : setting_{run, process, run.order_of(process), {}, {}, {}, free_steps} {
  const process_row& info = run.recorded.processes[process].info;
  for (const u32 t : run.threads_of(process)) {
    if (run.threads[t].calls == 0) continue;
    setting_.cuda_threads.push_back(t);
    setting_.budget += steps_for_each_call * static_cast<std::int64_t>(run.threads[t].calls);
    if (info.interpreter && run.recorded.threads[t].info.tid != info.pid &&
        (!run.threads[t].ever_blocks || run.threads[t].is_helper))
      setting_.servants.insert(t);
  }
  std::unordered_map<u32, std::vector<interval>> timed;
  for (const event_reading& reading : setting_.order.readings()) {
    if (reading.start && reading.stop)
      timed[reading.stop->stream].push_back({reading.start->call.start, reading.stop->call.end});
  }
  for (auto& [stream, stretches] : timed)
    setting_.timed_by_events[stream] = interval_set(std::move(stretches));
}

void lap_inspector::inspect(const slice_index& part, const sink& take) {
  const interval span = part.rows.span;
  if (span.start == all_time.start)
    std::ranges::stable_sort(waiting_, {},
                             [](const asked_lap& one) { return one.which->when.start; });
  const auto is_done = [&](inspection& one) {
    one.split(part);
    if (one.reaches_past(span.end)) return false;
    take(one.asked(), one.finish());
    return true;
  };
  open_.remove_if(is_done);

  work_in_flight earlier(part.rows);
  std::list<inspection> crossing;
  for (; next_ < waiting_.size() && waiting_[next_].which->when.start < span.end; ++next_) {
    const asked_lap& asked = waiting_[next_];
    if (setting_.budget <= 0 || open_.size() + crossing.size() >= most_open_laps) {
      take(asked, left_unmeasured(*asked.which));
      continue;
    }
    inspection one(setting_, asked);
    one.gather(part.rows);
    if (asked.which->when.end > span.end) {
      crossing.push_back(std::move(one));
      continue;
    }
    one.conclude_gathering(earlier);
    if (!is_done(one)) open_.push_back(std::move(one));
  }
  gather_ahead(crossing, span.end);
  for (inspection& one : crossing) one.conclude_gathering(earlier);
  crossing.remove_if(is_done);
  open_.splice(open_.end(), crossing);
}

// How a lap's time is shared out depends on all of its work, so that must be known first.
void lap_inspector::gather_ahead(std::list<inspection>& crossing, nanos from) {
  if (crossing.empty()) return;
  interval ahead{from, from};
  for (const inspection& one : crossing)
    ahead.end = std::max(ahead.end, one.asked().which->when.end);
  setting_.run.slices.each(ahead, [&](const slice& rows) {
    for (inspection& one : crossing) one.gather(rows);
  });
}

}  // namespace kerntime
