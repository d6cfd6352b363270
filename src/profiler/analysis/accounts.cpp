#include "analysis/accounts.hpp"

namespace kerntime {
namespace {

struct candidate {
  u32 thread;
  // In order of importance: submitting and waiting, any use of CUDA or MPI, being the main thread,
  // age.
  std::tuple<nanos, bool, bool, nanos> weight;
};

std::vector<candidate> driving_threads(const run_index& run) {
  std::vector<candidate> drivers;
  for (std::size_t p = 0; p < run.processes.size(); ++p) {
    std::vector<candidate> candidates;
    for (const u32 t : run.threads_of(p)) {
      const thread_index& thread = run.threads[t];
      const process_row& info = run.info_of(t);
      const bool is_main = run.recorded.threads[t].info.tid == info.pid;
      const bool takes_part =
          thread.calls > 0 || thread.uses_mpi || (is_main && info.cuda > cuda_state::traced);
      candidates.push_back({t, {thread.driving, takes_part, is_main, info.life().length()}});
    }
    if (!candidates.empty())
      drivers.push_back(*std::ranges::max_element(candidates, {}, &candidate::weight));
  }
  std::ranges::stable_sort(drivers, std::greater{}, &candidate::weight);
  // Of the processes that used neither, only the first is followed, as the script around the
  // rest.
  std::erase_if(drivers, [&](const candidate& driver) {
    const u32 pid = run.info_of(driver.thread).pid;
    return !std::get<1>(driver.weight) && pid != run.recorded.processes[0].info.pid;
  });
  return drivers;
}

// `sign` is -1 to take a stretch back out.
void add_gpu_time(gpu_account& gpu, const gpu_busy& busy, interval when, int sign) {
  const nanos copying = busy.copies_alone.overlap(when);
  const nanos both = busy.copies.overlap(when) - copying;
  gpu.copying += sign * copying;
  gpu.both += sign * both;
  gpu.computing += sign * (busy.kernels.overlap(when) - both);
}

}  // namespace

bookkeeper::bookkeeper(const run_index& run, bool each_thread)
    : run_(run), unclaimed_({{0ns, run.recorded.run.wall}}) {
  for (const candidate& driver : driving_threads(run)) {
    const interval life = run.info_of(driver.thread).life();
    drivers_.push_back({driver.thread, {}, {}});
    for (const interval part : unclaimed_.touching(life))
      drivers_.back().during.push_back(part.clipped(life));
    unclaimed_ = unclaimed_.without(interval_set({life}));
  }
  for (u32 t = 0; each_thread && t < run.threads.size(); ++t) {
    if (run.threads[t].calls > 0) threads_.push_back({t, {life_of(run, t)}, {}});
  }
  std::vector<interval> unknown;
  for (const process_index& process : run.processes)
    std::ranges::copy(process.gpu_unknown.parts(), std::back_inserter(unknown));
  unknown_ = interval_set(std::move(unknown));
}

void bookkeeper::add(const slice_index& part) {
  const interval span = part.rows.span;
  const gpu_busy& busy = part.busy();
  const auto touching = unknown_.touching(span);
  const interval_set unknown =
      interval_set({touching.begin(), touching.end()}).without(busy.kernels).without(busy.copies);
  add_gpu_time(result_.gpu, busy, span, 1);
  for (const auto parts : {busy.kernels.parts(), busy.copies.parts()}) {
    interval& work = result_.gpu.first_to_last_work;
    if (!parts.empty()) work = work.hull({parts.front().start, parts.back().end});
  }
  for (followed_thread& driver : drivers_) {
    for (const interval during : driver.during) {
      if (during.clipped(span).empty()) continue;
      part.timeline(driver.thread).walk(during, [&](const host_timeline::piece& piece) {
        driver.host[piece.what] += piece.when.length();
        add(piece, busy, unknown);
      });
    }
  }
  for (const interval unseen : unclaimed_.touching(span))
    add({unseen.clipped(span), category::not_recorded, nullptr}, busy, unknown);
  for (followed_thread& thread : threads_) {
    if (!thread.during[0].clipped(span).empty())
      thread.host += part.timeline(thread.thread).add_up(thread.during[0]);
  }
}

inline void bookkeeper::add(const host_timeline::piece& piece, const gpu_busy& busy,
                            const interval_set& unknown) {
  result_.host[piece.what] += piece.when.length();
  if (piece.what == category::not_recorded) return add_gpu_time(result_.gpu, busy, piece.when, -1);
  const nanos idle = piece.when.length() - busy.overlap(piece.when) - unknown.overlap(piece.when);
  result_.gpu.idle_during[piece.what] += idle;
  const bool waiting = piece.what == category::kernel_wait || piece.what == category::copy ||
                       piece.what == category::other_cuda;
  if (piece.call == nullptr || !waiting) return;
  const call_role role = run_.role(*piece.call);
  if (role == call_role::copy || (is_wait(role) && !is_query(role)))
    result_.idle_by_blocking_call[run_.kind(*piece.call).name] += idle;
}

thread_account bookkeeper::account_of(const followed_thread& followed) const {
  return {run_.info_of(followed.thread).pid, run_.recorded.threads[followed.thread].info.tid,
          followed.host};
}

accounts bookkeeper::finish() && {
  for (const followed_thread& driver : drivers_) {
    if (driver.host.total() > 0ns && run_.threads[driver.thread].calls > 0)
      result_.drivers.push_back(account_of(driver));
  }
  for (const followed_thread& thread : threads_) result_.threads.push_back(account_of(thread));
  gpu_account& gpu = result_.gpu;
  gpu.idle = gpu.idle_during.total();
  gpu.unknown = run_.recorded.run.wall - gpu.busy() - gpu.idle;
  return std::move(result_);
}

interval life_of(const run_index& run, u32 thread) {
  const process_row& process = run.info_of(thread);
  const thread_record& record = run.recorded.threads[thread];
  const thread_index& seen = run.threads[thread];
  if (record.info.tid == process.pid) return process.life();
  return {std::min({seen.first_call, seen.first_span,
                    record.reads.empty() ? never : record.reads[0].start}),
          std::max(std::min(record.info.end, process.end), seen.last_call.end)};
}

}  // namespace kerntime
