// Samples the hardware counters for --counters, on a thread of kerntime's own. Decoding a sample
// takes thirty times as long as the sample lasts, so they come in short bursts. To be sure of each
// kernel, its first launch is held back until a burst has begun.

#include <cstdlib>
#include <map>
#include <mutex>
#include <vector>

#include "cupti/counter_sampler.hpp"
#include "inject/gpu/tracing.hpp"
#include "inject/gpu_tracing.hpp"
#include "inject/thread_log.hpp"

namespace kerntime::recorder {
namespace {

constexpr nanos burst_length = counter_sampler::most_samples * sampling_period;
constexpr nanos longest_drain = 2s, longest_hold = 5s, most_time_held = 20s;
constexpr nanos between_extra_bursts = 1s;
constexpr u32 most_tries = 3, most_shapes_of_a_kernel = 32, launches_in_a_burst = 3;
constexpr std::size_t most_kinds = 8192, most_work_in_a_burst = 100'000, most_rows = 20'000;

// A kernel's name and its grid, or a graph, as hashes.
using launch_key = std::pair<u64, u64>;

launch_key key_of(std::string_view name, std::array<unsigned, 3> grid) {
  return {std::hash<std::string_view>()(name),
          (u64{grid[0]} << 32) + (u64{grid[1]} << 16) + grid[2]};
}

struct launch_history {
  u64 launches = 0;
  u32 tries = 0;
  u32 burst = 0;  // of the last try
};

struct sampled_work {
  spool::op op;
  launch_key key;
  std::string name;  // of a kernel that is long enough to count
};

// What the program's threads and the sampling thread share.
struct counting {
  spin_lock lock;
  std::map<launch_key, launch_history> history;
  std::map<u64, u32> shapes;
  std::vector<sampled_work> work;
  bool gathers_work = false;

  std::atomic<u32> asked{0}, served{0};
  std::atomic<u32> device{0};
  std::atomic<CUstream> last_stream{nullptr};
  std::atomic<bool> wants_burst{false}, wants_drain{false}, wants_extra{false};
  std::atomic<u32> bursts_begun{0}, bursts_taken{0};
  std::atomic<bool> ending{false}, ended{false};
};
constinit std::atomic<counting*> shared_counting{nullptr};  // never freed

class burst_taker {
 public:
  explicit burst_taker(counting& shared) : shared_(shared) {}

  void run() {
    for (; !shared_.ending && rows_ < most_rows; nap(phase_ == phase::idle ? 500us : 100us)) {
      advance();
      if (const u32 request = shared_.asked; request != shared_.served) {
        serve();
        shared_.served = request;
      } else if (phase_ == phase::idle && now() - began_ > between_extra_bursts &&
                 shared_.wants_extra.exchange(false)) {
        begin();
      }
      if (sampler_ && sampler_->state() != counter_state::on) break;
    }
    if (phase_ == phase::running) stop();
    if (phase_ == phase::stopped && !has_work_in_flight()) take();
    sampler_.reset();
    shared_.ended = true;
  }

 private:
  enum class phase : u8 { idle, running, stopped };

  void advance() {
    if (phase_ == phase::running && now() - began_ >= burst_length) stop();
    if (phase_ == phase::stopped && !has_work_in_buffers_up_to(last_buffer_)) take();
  }

  void serve() {
    const bool drains = shared_.wants_drain.exchange(false);
    for (const nanos deadline = now() + longest_drain;
         drains && now() < deadline && !shared_.ending; nap(100us)) {
      cupti.cuptiActivityFlushAll(0);
      if (!has_work_in_flight()) break;
      advance();
    }
    const bool is_elsewhere = device_ != shared_.device;
    if (phase_ == phase::running && !has_work_in_flight() &&
        (is_elsewhere || now() - began_ > burst_length / 2))
      stop();
    cupti.cuptiActivityFlushAll(0);
    advance();
    if (phase_ != phase::idle) return;
    if (is_elsewhere || !sampler_) open();
    if (shared_.wants_burst.exchange(false)) begin();
  }

  void open() {
    device_ = shared_.device;
    const bool has_started = sampler_.emplace(cupti, device_, sampling_period).start();
    header()->info.counters = sampler_->state();
    if (!has_started) return;
    // The last burst must be taken before exit() destroys what CUPTI has made in order to decode.
    // Handlers run in reverse order, so one burst is decoded first.
    nap(4 * sampling_period);
    sampler_->stop();
    if (!sampler_->take(0ns, 0ns)) sampler_.reset();
    std::atexit(finish_gpu_tracing);
  }

  void begin() {
    if (!sampler_) open();
    set_gathering(true);
    began_ = now();
    cupti.cuptiGetTimestamp(&began_for_cupti_);
    if (!sampler_ || !sampler_->start()) {
      if (sampler_) header()->info.counters = sampler_->state();
      set_gathering(false);
      return;
    }
    nap(4 * sampling_period);  // the first sample is of no use
    ++shared_.bursts_begun;
    phase_ = phase::running;
  }

  void stop() {
    if (sampler_) sampler_->stop();
    last_buffer_ = latest_buffer();
    phase_ = phase::stopped;
  }

  std::vector<sampled_work> set_gathering(bool on) {
    const std::lock_guard lock(shared_.lock);
    shared_.gathers_work = on;
    return std::exchange(shared_.work, {});
  }

  void take() {
    const nanos origin = settings().realtime_origin;
    const interval burst{nanos(began_for_cupti_) - origin,
                         nanos(began_for_cupti_) - origin + burst_length};
    std::vector<sampled_work> work = set_gathering(false);
    const bool has_all_work = work.size() < most_work_in_a_burst;
    std::erase_if(work, [&](const sampled_work& w) {
      return w.op.kind.device != device_ || w.op.end() < burst.start ||
             w.op.start > burst.end + burst_length;
    });
    std::ranges::sort(work, {}, [](const sampled_work& w) { return w.op.start; });

    std::vector<interval> times;
    std::vector<const sampled_work*> wanted;
    std::map<launch_key, u32> seen;
    nanos needed{};
    for (const sampled_work& w : work) {
      times.push_back(w.op.when());
      if (w.op.kind.type != op_type::kernel || !has_all_work) continue;
      if (w.op.duration < shortest_counted) {
        settle(w.key);
      } else if (w.op.start < burst.end && ++seen[w.key] <= launches_in_a_burst) {
        wanted.push_back(&w);
        needed = std::max(needed, w.op.end() - burst.start);
      }
    }
    if (sampler_) write(wanted, sampler_->take(needed, origin), times, sampler_->counted());
    shared_.bursts_taken = shared_.bursts_begun.load();
    phase_ = phase::idle;
  }

  void write(const std::vector<const sampled_work*>& wanted,
             const std::optional<std::vector<counter_sample>>& samples,
             const std::vector<interval>& times, metric_set counted) {
    const bool is_shared = samples && shows_other_process(*samples, times);
    for (const sampled_work* w : wanted) {
      launch_counts counts{
          w->op.duration, {}, is_shared ? count_doubt::shared_card : count_doubt::overflowed};
      if (samples && !is_shared) counts = counts_of(w->op.when(), *samples, times);
      if (counts.doubt == count_doubt::unseen) continue;
      if (counts.doubt == count_doubt::none || counts.doubt == count_doubt::overlapped)
        settle(w->key);
      thread_log* log = thread_log::current();
      if (log == nullptr) break;
      spool::counted row{mean_launch(counts, 1, counted), w->op.kind};
      row.kind.name = log->name(w->name);  // each thread defines the names that it uses
      log->write(row);
      ++rows_;
    }
    if (!samples) sampler_.reset();
  }

  // Its launches need not be held back again.
  void settle(launch_key key) {
    const std::lock_guard lock(shared_.lock);
    if (shared_.history.size() < most_kinds) shared_.history[key].tries = most_tries;
  }

  counting& shared_;
  std::optional<counter_sampler> sampler_;
  u32 device_ = 0;
  phase phase_ = phase::idle;
  nanos began_{};
  u64 began_for_cupti_ = 0;
  u32 last_buffer_ = 0;
  std::size_t rows_ = 0;
};

void* take_bursts(void* shared) {
  this_thread.busy = true;
  burst_taker(*static_cast<counting*>(shared)).run();
  this_thread = {};
  return nullptr;
}

void ask_and_wait(thread_log& log, counting& shared, CUcontext context) {
  const nanos began = now();
  if (u32 device = 0;
      cupti.call<decltype(cuptiGetDeviceId)>("cuptiGetDeviceId", context, &device) == CUPTI_SUCCESS)
    shared.device = device;
  const u32 request = ++shared.asked;
  while (shared.served < request && !shared.ended && now() - began < longest_hold) nap(20us);
  const nanos ended = now();
  log.write_span(span_type::recorder, began, ended);
  const signals_held held;
  const std::lock_guard lock(shared.lock);
  header()->info.held_for_counters += ended - began;
}

// It also asks for one more burst as a kernel's launches reach each power of 16, since its first
// may be unlike the rest.
bool must_hold(counting& shared, launch_key key, bool is_graph) {
  const signals_held held;
  const std::lock_guard lock(shared.lock);
  if (!shared.history.contains(key) &&
      (shared.history.size() >= most_kinds || ++shared.shapes[key.first] > most_shapes_of_a_kernel))
    return false;
  launch_history& known = shared.history[key];
  if (++known.launches > 1 && std::has_single_bit(known.launches) &&
      std::countr_zero(known.launches) % 4 == 0)
    shared.wants_extra = true;
  if (known.tries >= most_tries || known.burst > shared.bursts_taken ||
      header()->info.held_for_counters > most_time_held)
    return false;
  known.tries += is_graph ? most_tries : 1;
  known.burst = ~u32{0};  // until the burst has begun
  return true;
}

}  // namespace

void prepare_counters(thread_log& log, CUcontext context) {
  static constinit std::atomic<bool> prepared{false};
  if (context == nullptr || prepared.load(std::memory_order_relaxed) || prepared.exchange(true))
    return;
  auto* shared = new counting;
  if (!start_own_thread(take_bursts, shared)) return;
  shared_counting = shared;
  ask_and_wait(log, *shared, context);
}

void hold_for_counters(thread_log& log, const launch_call& launch, const CUpti_CallbackData& data) {
  prepare_counters(log, data.context);
  counting* shared = shared_counting;
  if (shared == nullptr || shared->ended || !is_tracing_work() ||
      (!launch.is_graph && data.symbolName == nullptr))
    return;
  const bool follows_on_stream = shared->last_stream.exchange(launch.stream) == launch.stream;
  const launch_key key = launch.is_graph ? launch_key{reinterpret_cast<address>(launch.handle), 0}
                                         : key_of(data.symbolName, launch.grid);
  if (!must_hold(*shared, key, launch.is_graph)) return;
  if (!launch.is_graph) {  // loading it could take the whole burst
    const nanos began = now();
    local_bytes_of(cupti, launch);
    log.write_span(span_type::module_load, began, now());
  }
  // Work on another stream is not waited for, since the two may be meant to run together.
  if (follows_on_stream) shared->wants_drain = true;
  shared->wants_burst = true;
  ask_and_wait(log, *shared, data.context);
  const signals_held held;
  const std::lock_guard lock(shared->lock);
  shared->history[key].burst = shared->bursts_begun;
}

void show_to_counters(const spool::op& op, const CUpti_Activity& record) {
  counting* shared = shared_counting;
  if (shared == nullptr || !op.kind.finished) return;
  const char* name = op.kind.type == op_type::kernel
                         ? reinterpret_cast<const kernel_record&>(record).name
                         : nullptr;
  const signals_held held;
  const std::lock_guard lock(shared->lock);
  if (!shared->gathers_work || shared->work.size() >= most_work_in_a_burst) return;
  if (name == nullptr) name = "";
  shared->work.push_back({op, key_of(name, {op.kind.grid_x, op.kind.grid_y, op.kind.grid_z}),
                          op.duration < shortest_counted ? "" : name});
}

void end_counters() {
  counting* shared = shared_counting;
  if (shared == nullptr) return;
  shared->ending = true;
  for (const nanos deadline = now() + longest_hold; !shared->ended && now() < deadline;) nap(200us);
}

}  // namespace kerntime::recorder
