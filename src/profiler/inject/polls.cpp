#include "inject/polls.hpp"

#include "cuda/call_roles.hpp"
#include "inject/thread_log.hpp"

namespace kerntime::recorder {
namespace {

constexpr nanos brief_gap = 5us;
constexpr nanos longest_pending = 10ms;  // what a crash can lose

nanos thread_cpu_time() {
  timespec time{};
  read_system_clock(CLOCK_THREAD_CPUTIME_ID, &time);
  return as_nanos(time);
}

}  // namespace

bool poll_merger::was_waiting(nanos gap) {
  // Reading CPU time is a system call, which a tight loop should not pay for.
  const nanos before =
      std::exchange(cpu_time_, polling_ && gap < brief_gap ? 0ns : thread_cpu_time());
  return polling_ && (gap < brief_gap || (before > 0ns && cpu_time_ - before < gap / 2));
}

void poll_merger::add_query(thread_log& log, spool::call query) {
  const bool ready = query.status != status_not_ready;
  if (ready && !polling_) return log.write(query);

  const nanos end = query.end();
  const bool continues = was_waiting(query.start - last_end_);
  if (continues) query.start = last_end_;
  query.duration = end - query.start;
  if (ready || !continues || query.name != pending_.name || pending_.duration > longest_pending) {
    write_pending(log);
  }
  if (ready) {
    log.write(query);
  } else if (pending_.repeats == 0) {
    pending_ = query;
  } else {
    pending_.duration = end - pending_.start;
    ++pending_.repeats;
  }
  polling_ = !ready;
  last_end_ = end;
}

void poll_merger::write_pending(thread_log& log) {
  if (pending_.repeats > 0) log.write(pending_);
  pending_.repeats = 0;
}

void poll_merger::end_loop(thread_log& log) {
  write_pending(log);
  polling_ = false;
}

}  // namespace kerntime::recorder
