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
  for (const process_index& process : run.processes) {
    std::vector<candidate> candidates;
    for (const u32 t : process.threads) {
      const thread_record& thread = run.recorded.threads[t];
      const process_row& info = run.info_of(thread);
      nanos driving{};
      for (const call_row& call : thread.calls) {
        if (is_submission(run.role(call)) || is_wait(run.role(call))) driving += call.duration;
      }
      // A first launch can hold all of start-up, which does not make its thread the driver.
      for (const span_row& span : thread.spans) {
        const std::size_t next = first_from(thread.calls, span.start);
        if (span.type == span_type::startup && next > 0 &&
            is_submission(run.role(thread.calls[next - 1]))) {
          driving -= span.when().clipped(thread.calls[next - 1].when()).length();
        }
      }
      const bool takes_part =
          !thread.calls.empty() ||
          std::ranges::count(thread.spans, span_type::mpi, &span_row::type) > 0 ||
          (thread.info.tid == info.pid && info.cuda > cuda_state::traced);
      candidates.push_back(
          {t, {driving, takes_part, thread.info.tid == info.pid, info.life().length()}});
    }
    if (!candidates.empty())
      drivers.push_back(*std::ranges::max_element(candidates, {}, &candidate::weight));
  }
  std::ranges::stable_sort(drivers, std::greater{}, &candidate::weight);
  // Of the processes that used neither, only the first is followed, as the script around the
  // rest.
  std::erase_if(drivers, [&](const candidate& driver) {
    const u32 pid = run.info_of(run.recorded.threads[driver.thread]).pid;
    return !std::get<1>(driver.weight) && pid != run.recorded.processes[0].info.pid;
  });
  return drivers;
}

class bookkeeper {
 public:
  explicit bookkeeper(const run_index& run) : run_(run), busy_(run.busy()) {
    std::vector<interval> unknown;
    for (const process_index& process : run.processes)
      std::ranges::copy(process.gpu_unknown.parts(), std::back_inserter(unknown));
    unknown_ = interval_set(std::move(unknown)).without(busy_.kernels).without(busy_.copies);
  }

  void add(const host_timeline::piece& piece) {
    result.host[piece.what] += piece.when.length();
    if (piece.what == category::not_recorded) return unseen_.push_back(piece.when);
    const nanos idle =
        piece.when.length() - busy_.overlap(piece.when) - unknown_.overlap(piece.when);
    result.gpu.idle_during[piece.what] += idle;
    const bool waiting = piece.what == category::kernel_wait || piece.what == category::copy ||
                         piece.what == category::other_cuda;
    if (piece.call == nullptr || !waiting) return;
    const call_role role = run_.role(*piece.call);
    if (role == call_role::copy || (is_wait(role) && !is_query(role))) {
      result.idle_by_blocking_call[run_.kind(*piece.call).name] += idle;
    }
  }

  void close() {
    gpu_account& gpu = result.gpu;
    const auto seen = [&](const interval_set& busy) {
      nanos total = busy.total();
      for (const interval gap : unseen_) total -= busy.overlap(gap);
      return total;
    };
    gpu.copying = seen(busy_.copies_alone);
    gpu.both = seen(busy_.copies) - gpu.copying;
    gpu.computing = seen(busy_.kernels) - gpu.both;
    gpu.idle = gpu.idle_during.total();
    gpu.unknown = run_.recorded.run.wall - gpu.busy() - gpu.idle;
  }

  accounts result;

 private:
  const run_index& run_;
  const gpu_busy& busy_;
  interval_set unknown_;
  std::vector<interval> unseen_;
};

}  // namespace

accounts account_for_time(const run_index& run, const std::vector<host_timeline>& timelines) {
  bookkeeper books(run);
  interval_set unclaimed({{0ns, run.recorded.run.wall}});
  for (const candidate& driver : driving_threads(run)) {
    const thread_record& thread = run.recorded.threads[driver.thread];
    const interval life = run.info_of(thread).life();
    thread_account share{run.info_of(thread).pid, thread.info.tid, {}};
    for (const interval part : unclaimed.touching(life)) {
      timelines[driver.thread].walk(part.clipped(life), [&](const host_timeline::piece& piece) {
        books.add(piece);
        share.host[piece.what] += piece.when.length();
      });
    }
    if (share.host.total() > 0ns && !thread.calls.empty()) books.result.drivers.push_back(share);
    unclaimed = unclaimed.without(interval_set({life}));
  }
  // What is left is a program that the recorder could not enter.
  for (const interval part : unclaimed.parts()) books.add({part, category::not_recorded, nullptr});
  books.close();
  return std::move(books.result);
}

interval life_of(const run_index& run, const thread_record& thread) {
  const process_row& process = run.info_of(thread);
  if (thread.info.tid == process.pid) return process.life();
  const auto first_of = [](const auto& rows) { return rows.empty() ? never : rows[0].start; };
  return {std::min({first_of(thread.calls), first_of(thread.spans), first_of(thread.reads)}),
          std::max(std::min(thread.info.end, process.end),
                   thread.calls.empty() ? 0ns : thread.calls.back().end())};
}

std::vector<thread_account> account_by_thread(const run_index& run,
                                              const std::vector<host_timeline>& timelines) {
  std::vector<thread_account> threads;
  for (std::size_t t = 0; t < timelines.size(); ++t) {
    const thread_record& thread = run.recorded.threads[t];
    if (thread.calls.empty()) continue;
    threads.push_back(
        {run.info_of(thread).pid, thread.info.tid, timelines[t].add_up(life_of(run, thread))});
  }
  return threads;
}

}  // namespace kerntime
