// Chooses the windows that --light traces. Between them, only the driver's launches are seen, and
// only counted. A window is measured in launches, so that it holds several steps however long they
// take, and the pause after it is of a random length, so that it cannot fall in with their period.

#include <bit>
#include <cstring>
#include <mutex>

#include "inject/gpu/tracing.hpp"
#include "inject/thread_log.hpp"

namespace kerntime::recorder {
namespace {

// A window must outlast CUDA's queue of about a thousand launches. The first holds the warm-up too.
constexpr u64 least_work = 2000, least_periods = 6, fewest_launches = 12, most_work = 200'000;
constexpr u64 first_window_factor = 2;
// The run's time for each kernel that is traced. Tracing one costs about 3 µs.
constexpr nanos first_spacing = 500us, widest_spacing = 10ms;
constexpr std::int64_t run_time_per_spacing = 60'000;
// A process that is killed loses its last row of counts.
constexpr nanos shortest_row = 250ms, longest_row = 30s;
constexpr std::int64_t run_time_per_row = 60;
constexpr u32 windows_for_news = 32;
constexpr nanos blocked_wait = 50us, wait_follows_within = 1ms;

// A kernel with grids of about one size, or a graph.
struct counted_source {
  std::atomic<u64> key;
  std::atomic<u64> count;  // since it was last written
  std::atomic<u64> last_launch;
  std::atomic<u64> nodes;
  std::atomic<const char*> name;
  std::atomic<u64> graph;
  std::atomic<u32> size_class;
};

struct light_state {
  std::array<counted_source, 8192> sources;
  std::atomic<u64> others;  // launched between windows, with no room left among those
  std::array<std::atomic<u64>, 512> recorded_events;  // each handle, mixed with its window's number
  std::atomic<u64> launches, work, work_done;
  std::atomic<int> captures;
  std::atomic<nanos> active_until;  // when the latest launch or wait that was seen returned

  // These change only under the lock.
  spin_lock lock;
  std::atomic<u64> first_launch, first_work, first_done, period;
  std::atomic<nanos> began, reopens;
  std::atomic<u32> news_windows;
  u64 chance;
};
constinit std::atomic<light_state*> light{nullptr};
constinit thread_local nanos wait_began{};

// Null when the table is as good as full.
counted_source* source_for(light_state& state, u64 key, bool& is_new) {
  key |= 1;
  for (u64 at = key * 0x9e3779b97f4a7c15 >> 51, tries = 0; tries < 32; ++tries, ++at) {
    counted_source& source = state.sources[at % state.sources.size()];
    u64 found = source.key.load(std::memory_order_relaxed);
    is_new = found == 0 && source.key.compare_exchange_strong(found, key);
    if (is_new || found == key) return &source;
  }
  return nullptr;
}

// Ends the row of a window or of a quiet stretch.
void write_counts(thread_log& log, light_state& state, nanos moment) {
  const nanos began = state.began.exchange(moment);
  const u64 launches = state.launches - state.first_launch.exchange(state.launches);
  if (is_quiet() && launches > 0)
    log.write(quiet_row{
        {began, std::max(state.active_until.load() - began, 0ns)}, launches, records_throughout()});
  if (const u64 others = state.others.exchange(0); others > 0)
    log.write(spool::launch_count{began, log.constant_name("(too many kinds to tell apart)"), 0, 0,
                                  others});
  for (counted_source& source : state.sources) {
    const char* name = source.name;
    if (source.count.load(std::memory_order_relaxed) == 0 || (name == nullptr && source.graph == 0))
      continue;
    log.write(spool::launch_count{began, name != nullptr ? log.constant_name(name) : 0,
                                  source.size_class, source.graph, source.count.exchange(0)});
  }
}

nanos spacing_at(nanos moment) {
  return std::clamp(moment / run_time_per_spacing, first_spacing, widest_spacing);
}

// The size of a graph that was made before a stretch shows only in its records.
u64 work_in_window(const light_state& state) {
  return std::max(state.work - state.first_work, state.work_done - state.first_done);
}

// Only the first of the threads that ask at once does it.
void switch_to(thread_log& log, light_state& state, bool quiet) {
  const signals_held held;
  const std::lock_guard lock(state.lock);
  if (quiet == is_quiet()) return;
  const nanos began = now();
  const u64 work = work_in_window(state);
  state.first_work = state.work.load();
  write_counts(log, state, began);
  if (quiet) {
    set_quiet(true);
    log.write(spool::mark{began, spool::mark_type::quiet_start, 0, 0, window_number()});
  }
  follow_quiet(quiet);
  if (!quiet) set_quiet(false);
  follow_window();
  const nanos ended = now();
  if (!quiet) log.write(spool::mark{ended, spool::mark_type::quiet_end});
  state.began = state.active_until = ended;
  state.chance = state.chance * 6364136223846793005 + static_cast<u64>(ended.count());
  const u64 thousandths = 500 + (state.chance >> 40) % 1000;
  state.reopens = ended + spacing_at(ended) / 1000 * static_cast<std::int64_t>(work * thousandths);
  state.first_done = state.work_done.load();
  state.period = 0;
}

bool has_seen_enough(const light_state& state, nanos moment) {
  const u64 factor = window_number() == 0 ? first_window_factor : 1;
  const u64 work = work_in_window(state);
  // A program that launches seldom is traced throughout, which costs it nothing.
  if (work < factor * least_work || per(moment - state.began.load(), work) > spacing_at(moment) ||
      is_sharing_records())
    return false;
  // The GPU may be far behind the host.
  return work > most_work ||
         (state.launches - state.first_launch >=
              factor * std::max(least_periods * state.period, fewest_launches) &&
          2 * (state.work_done - state.first_done) >= work);
}

void open_for_news(thread_log& log, light_state& state) {
  if (is_quiet() && state.news_windows++ < windows_for_news + window_number() / 8)
    switch_to(log, state, false);
}

bool is_captured(const light_state& state, const launch_call& launch) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_ACTIVE;
  if (state.captures == 0) return false;
  // A null handle may stand for either of two streams.
  if (launch.stream != nullptr && cupti.cuStreamIsCapturing != nullptr)
    cupti.cuStreamIsCapturing(launch.stream, &status);
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

void count_launch(thread_log& log, light_state& state, const launch_call& launch,
                  const char* name) {
  if (!launch.is_graph && (name == nullptr || is_captured(state, launch))) return;
  const u32 size_class = size_class_of(u64{launch.grid[0]} * launch.grid[1] * launch.grid[2]);
  const auto handle = reinterpret_cast<address>(launch.handle);
  bool is_new = false;
  counted_source* source = source_for(
      state,
      launch.is_graph ? handle : handle ^ (reinterpret_cast<address>(name) + size_class) << 16,
      is_new);
  const u64 number = ++state.launches;
  state.work += source != nullptr ? std::max<u64>(source->nodes, 1) : 1;
  const nanos moment = now();
  state.active_until.store(moment, std::memory_order_relaxed);
  if (source != nullptr) {
    if (launch.is_graph) source->graph = handle;
    if (is_new && !launch.is_graph) {
      source->size_class = size_class;
      source->name = strdup(name);
    }
    ++source->count;
    const u64 last = source->last_launch.exchange(number);
    is_new = last == 0;
    // A step is at least as long as the wait for any of its kernels.
    if (!is_quiet())
      state.period =
          std::max(state.period.load(), number - std::max(last, state.first_launch.load()));
  }
  if (!is_quiet()) return;
  if (source == nullptr) ++state.others;
  if (moment >= state.reopens.load()) return switch_to(log, state, false);
  if (is_new) return open_for_news(log, state);
  const nanos row_length = std::clamp(moment / run_time_per_row, shortest_row, longest_row);
  if (moment - state.began.load() < row_length) return;
  const signals_held held;
  const std::lock_guard lock(state.lock);
  if (is_quiet() && moment - state.began.load() >= row_length) write_counts(log, state, moment);
}

// Every form of the call starts with the place for the new handle, and then the graph.
void note_graph(light_state& state, const CUpti_CallbackData& data) {
  const auto* arguments = static_cast<void* const*>(data.functionParams);
  const auto count_nodes = cupti.cuGraphGetNodes;
  std::size_t nodes = 0;
  bool is_new = false;
  if (count_nodes == nullptr ||
      count_nodes(static_cast<CUgraph>(arguments[1]), nullptr, &nodes) != CUDA_SUCCESS)
    return;
  if (counted_source* source =
          source_for(state, *static_cast<const address*>(arguments[0]), is_new))
    source->nodes = nodes;
}

std::atomic<u64>& event_slot(light_state& state, u64 event) {
  return state.recorded_events[(event * 0x9e3779b97f4a7c15 >> 40) % state.recorded_events.size()];
}

}  // namespace

void start_light() {
  set_quiet(false);
  // A thread may still be in an earlier stretch's, so that is never freed.
  light =
      settings().light ? static_cast<light_state*>(std::calloc(1, sizeof(light_state))) : nullptr;
}

void show_to_light(thread_log& log, call_role role, bool makes_graph, CUpti_CallbackId id,
                   const CUpti_CallbackData& data) {
  light_state* state = light;
  if (state == nullptr) return;
  const bool waits = is_wait(role) || role == call_role::copy;
  if (data.callbackSite == CUPTI_API_ENTER) {
    if (waits) wait_began = now();
    if (role == call_role::teardown && is_quiet()) flush_now();
    // A stretch may launch a graph that was made before it.
    if (makes_graph || role == call_role::graph_launch) expect_graphs();
    if (is_quiet()) note_submission(data.correlationId);
    return;
  }
  if (role == call_role::end_capture && state->captures > 0) --state->captures;
  // A failure is news, and the caller then records it.
  if (const u32 status = *static_cast<const u32*>(data.functionReturnValue); status != 0) {
    if (is_device_fault(status) && !has_device_faulted()) switch_to(log, *state, false);
    return open_for_news(log, *state);
  }
  if (role == call_role::begin_capture) ++state->captures;
  if (makes_graph) note_graph(*state, data);
  // The GPU may go on long after the last launch.
  if (waits && wait_began - state->active_until.load() < wait_follows_within &&
      now() - wait_began > blocked_wait)
    state->active_until = now();
  if (const auto launch = launch_in(id, data); launch && within_window(now())) {
    if (state->launches == 0) state->began = now();
    count_launch(log, *state, *launch, data.symbolName);
  }
}

void close_window_if_full(thread_log& log) {
  if (light_state* state = light; state != nullptr && has_seen_enough(*state, state->active_until))
    switch_to(log, *state, true);
}

void note_work_done() {
  if (light_state* state = light) state->work_done.fetch_add(1, std::memory_order_relaxed);
}

bool follows_events(call_role role, const spool::call& call) {
  light_state* state = light;
  if (state == nullptr) return true;
  const u64 window = u64{window_number()} << 48;
  if (role == call_role::event_record) event_slot(*state, call.event) = call.event ^ window;
  const auto is_current = [&](u64 event) { return event_slot(*state, event) == (event ^ window); };
  return role != call_role::event_elapsed || window_number() == 0 ||
         (is_current(call.event) && is_current(call.stop_event));
}

void end_light() {
  light_state* state = light;
  thread_log* log = state != nullptr ? thread_log::current() : nullptr;
  if (log == nullptr) return;
  const signals_held held;
  const std::lock_guard lock(state->lock);
  write_counts(*log, *state, now());
}

}  // namespace kerntime::recorder
