#include "collect/sampling/host_sampler.hpp"

#include <random>

#include "collect/sampling/native_stacks.hpp"
#include "collect/sampling/remote_memory.hpp"
#include "collect/sampling/script_stacks.hpp"
#include "collect/spool_reader.hpp"

namespace kerntime {
namespace {

// Samples thin out in a long run, and in a long gap, so that they stay few.
constexpr nanos first_period = 1ms;
constexpr u64 looks_for_each_further_period = 5000;
constexpr int samples_per_gap_length = 16;
// A thread that calls CUDA more often than this is left alone.
constexpr nanos shortest_gap_sampled = 30us;
constexpr std::size_t most_threads_sampled = 4;  // in each process

class process_sampler {
 public:
  process_sampler(const spool_folder& spool, const spool::process_header& header)
      : spool_(spool),
        id_(header.part.process),
        pid_(header.info.pid),
        header_offset_(header.part.offset) {
    // Under another namespace, the same pid would be some other process's.
    u64 offset = 0;
    const u64 place = header.own_address + offsetof(spool::part_header, offset);
    if (!remote_memory(pid_).copy(place, &offset, sizeof offset) || offset != header.part.offset)
      return;
    const auto known = std::ranges::find(spool::python_layouts, header.python.layout.minor,
                                         &spool::python_layout::minor);
    if (known != spool::python_layouts.end())
      script_.emplace(
          pid_, spool::python_build{*known, header.python.code_type, header.python.string_type});
    is_native_ = !header.info.interpreter;
  }

  bool is_quiet() const {
    return spool_.control().light &&
           part_at<spool::process_header>(spool_, header_offset_).is_quiet;
  }

  void look(nanos period, std::vector<host_sample>& taken) {
    if (!script_ && !is_native_) return;
    std::size_t threads = 0;
    for (const u64 offset : statuses) {
      const auto status = part_at<spool::thread_status>(spool_, offset);
      if (!status.submits || (script_ && status.python_thread == 0)) continue;
      if (++threads > most_threads_sampled) break;
      const nanos now = spool_.now(), quiet = now - std::clamp(status.last_return, 0ns, now);
      watched_thread& thread = threads_[offset];
      if (status.open_call != 0ns || status.last_return <= 0ns || quiet < shortest_gap_sampled ||
          now >= spool_.control().window.end ||
          (thread.gap == status.last_return && now < thread.due))
        continue;
      const nanos weight = std::max(period, quiet / samples_per_gap_length);
      thread.gap = status.last_return;
      thread.due = weight > period ? now + weight - period / 2 : now;
      sampled_stack frames =
          script_ ? script_->stack_of(status.python_thread) : native_stack(thread, status.tid);
      const auto after = part_at<spool::thread_status>(spool_, offset);
      // Without the empty ones, the lines that sleep would be charged for those that compute.
      if ((is_native_ || !frames.empty()) && after.open_call == 0ns &&
          after.last_return == status.last_return)
        taken.push_back({id_, status.tid, now, weight, std::move(frames)});
    }
  }

  std::vector<u64> statuses;

 private:
  struct watched_thread {
    nanos gap{}, due{};  // when its latest gap began, and when to look into that again
    u32 tid = 0;
    std::optional<thread_watch> watch;
  };

  sampled_stack native_stack(watched_thread& thread, u32 tid) {
    if (std::exchange(thread.tid, tid) != tid || !thread.watch) thread.watch.emplace(pid_, tid);
    const std::optional<thread_snapshot> snapshot = thread.watch->snapshot();
    if (!snapshot) return {};
    if (!native_) native_.emplace(pid_);
    return native_->stack_of(*snapshot);
  }

  const spool_folder& spool_;
  u32 id_, pid_;
  u64 header_offset_;
  bool is_native_ = false;
  std::optional<script_stacks> script_;
  std::optional<native_stacks> native_;
  std::map<u64, watched_thread> threads_;  // by their status's offset
};

}  // namespace

host_sampler::~host_sampler() {
  const std::lock_guard held(lock_);
  is_stopped_ = true;
  changed_.notify_one();
}

std::vector<host_sample> host_sampler::exchange(std::vector<sampled_process> watched) {
  // Where there can be no thread, there are no samples.
  if (!watched.empty() && !work_.valid())
    work_ = std::async(std::launch::async | std::launch::deferred, [this] { run(); });
  const std::lock_guard held(lock_);
  newly_watched_ = std::move(watched);
  return std::exchange(taken_, {});
}

void host_sampler::run() {
  std::map<u32, process_sampler> processes;
  std::minstd_rand chance;  // a fixed period could fall in with the program's
  std::uniform_real_distribution<double> jitter(0.5, 1.5);
  std::unique_lock held(lock_);
  for (u64 looks = 0;;) {
    const nanos period = first_period * static_cast<int>(1 + looks / looks_for_each_further_period);
    if (changed_.wait_for(held, scaled(period, jitter(chance)), [&] { return is_stopped_; }))
      return;
    auto watched = std::exchange(newly_watched_, std::nullopt);
    held.unlock();
    if (watched) {
      std::map<u32, process_sampler> kept;
      for (sampled_process& process : *watched) {
        const u32 id = process.header.part.process;
        kept.insert(processes.extract(id));
        kept.try_emplace(id, spool_, process.header).first->second.statuses =
            std::move(process.statuses);
      }
      processes = std::move(kept);
    }
    std::vector<host_sample> samples;
    bool all_quiet = !processes.empty();
    for (auto& [id, process] : processes) {
      if (process.is_quiet()) continue;
      all_quiet = false;
      process.look(period, samples);
    }
    looks += all_quiet ? 0 : 1;
    held.lock();
    std::ranges::move(samples, std::back_inserter(taken_));
  }
}

}  // namespace kerntime
