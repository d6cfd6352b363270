#include "collect/process_life.hpp"

#include <fstream>

#include "base/format.hpp"

namespace kerntime {
namespace {

void settle_ending(process_row& info, const life_signs& signs, nanos replaced_at,
                   const run_state& run) {
  if (replaced_at != never && info.ended != ending::exited) {
    info.ended = ending::replaced_by_exec;
    info.end = replaced_at;
  } else if (info.pid == run.pid) {
    info.end = run.wall;
    if (run.unfinished && info.ended != ending::exited) info.ended = ending::still_running;
    if (info.ended == ending::vanished && run.signal == 0 && !run.last_task_name.empty() &&
        run.last_task_name != signs.task_name)
      info.ended = ending::replaced_by_exec;
  } else if (const auto seen = run.process_ends.find(info.pid); seen != run.process_ends.end()) {
    info.end = std::max(info.end, seen->second);
  } else if ((info.ended != ending::exited && is_running(info.pid)) ||
             signs.last_timing > run.wall) {
    info.ended = ending::still_running;
    info.end = run.wall;
  }
}

}  // namespace

// A process that has ended keeps its id, though not its memory, until its parent asks after it.
bool is_running(u32 pid) {
  std::size_t pages = 0;
  return std::ifstream(text("/proc/{}/statm", pid)) >> pages && pages > 0;
}

process_life settle_life(const life_signs& signs, nanos replaced_at, const run_state& run) {
  process_life life{signs.info};
  process_row& info = life.info;
  info.end = std::max({info.start, info.end, signs.last_record, info.cut_at});
  // When a CUDA process dies or execs, the driver's teardown follows at a moment that nothing saw.
  if (info.cuda == cuda_state::traced && info.ended != ending::exited) life.seen_until = info.end;
  if (signs.blind_from > 0ns) life.seen_until = std::min(life.seen_until, signs.blind_from);
  settle_ending(info, signs, replaced_at, run);

  info.end = std::clamp(info.end, 0ns, run.wall);
  info.start = std::clamp(info.start, 0ns, info.end);
  info.exit_start =
      info.exit_start > 0ns ? std::clamp(info.exit_start, info.start, info.end) : info.end;
  info.cut_at = std::clamp(info.cut_at, 0ns, info.end);
  if (info.cuda == cuda_state::unused && signs.driver_requested) info.cuda = cuda_state::no_driver;
  return life;
}

std::vector<window_row> windows_of(const process_life& life, std::span<const spool::mark> marks,
                                   const spool::control& control) {
  using spool::mark_type;
  interval allowed = control.window.clipped(life.info.life());
  if (life.info.cut != cut_reason::none) allowed.end = std::min(allowed.end, life.info.cut_at);
  allowed.end = std::min(allowed.end, life.seen_until);

  std::vector<window_row> windows;
  const auto add = [&](interval wanted) {
    const interval kept = wanted.clipped(allowed);
    if (!kept.empty()) windows.push_back({{kept.start, kept.length()}});
  };
  nanos opened = control.range == spool::profiler_range::wait ? never : 0ns;
  for (const spool::mark& mark : marks) {
    // A first call to cudaProfilerStart means that what came before is not of interest.
    if (mark.type == mark_type::profiler_start && (opened == never || opened == 0ns))
      opened = mark.start;
    if (mark.type == mark_type::quiet_end) opened = mark.start;
    if (mark.type == mark_type::profiler_stop || mark.type == mark_type::quiet_start)
      add({std::exchange(opened, never), mark.start});
  }
  add({opened, never});
  return windows;
}

}  // namespace kerntime
