// What <kerntime/timers.hpp> declares.

#include <ostream>

#include "base/error.hpp"
#include "render/text_renderer.hpp"
#include "results/bench_report.hpp"
#include "scopes/registry.hpp"
#include "scopes/ticks.hpp"

namespace kerntime {
namespace {

CUstream_st* named_stream(CUstream_st* stream, bool per_thread_default) {
  constexpr std::uintptr_t per_thread_handle = 2;
  if (stream != nullptr || !per_thread_default) return stream;
  return reinterpret_cast<CUstream_st*>(per_thread_handle);  // NOLINT(performance-no-int-to-ptr)
}

result_set as_result_set(const timer_summary& summary) {
  result_set set;
  set.written_by = KERNTIME_VERSION;
  set.scopes = summary.scopes;
  return set;
}

}  // namespace

scope::scope(detail::scope_registry& registry, std::string_view name) noexcept
    : node_(&registry.of_this_thread().enter(name)) {
  detail::push_range(node_->name.c_str());
  began_ = read_ticks();
}

scope::scope(detail::scope_registry& registry, std::string_view name, CUstream_st* stream,
             bool per_thread) noexcept
    : node_(&registry.of_this_thread().enter(name)), stream_(named_stream(stream, per_thread)) {
  detail::push_range(node_->name.c_str());
  events_ = node_->thread.start_events(*node_, stream_);
  began_ = read_ticks();
}

void scope::end() noexcept {
  node_->host.add(static_cast<std::uint64_t>(std::max<long long>(read_ticks() - began_, 0)));
  if (events_ != nullptr) node_->thread.stop_events(*node_, events_, stream_);
  detail::pop_range();
  node_->thread.leave(*node_);
}

timers::timers(std::size_t most_in_flight) : timers(most_in_flight, nullptr) {}
timers::timers(std::size_t most_in_flight, detail::event_source* events)
    : registry_(std::make_unique<detail::scope_registry>(most_in_flight, events)) {}
timers::~timers() = default;

timer_summary timers::poll() { return registry_->summarise(false); }
timer_summary timers::finish() { return registry_->summarise(true); }

void timer_summary::save(const std::string& path) const {
  output file(path);
  file.write(to_json(as_result_set(*this)));
  file.write("\n");
  file.commit();
}

std::ostream& operator<<(std::ostream& out, const timer_summary& summary) {
  render_text({describe_scopes(summary.scopes)}, false,
              [&](std::string_view bytes) { out << bytes; });
  return out;
}

stopwatch::stopwatch() : began_(read_ticks()) {}

stopwatch::stopwatch(CUstream_st* stream, bool per_thread_default)
    : on_gpu_(true), stream_(named_stream(stream, per_thread_default)) {
  detail::event_source* source = detail::cuda_events();
  detail::event_pair events;
  if (source != nullptr &&
      source->inspect(stream_, events) == detail::event_source::stream_state::usable &&
      source->create(events)) {
    events_ = new detail::event_pair(events);
  }
  failed_ = events_ == nullptr || !source->record(events, events.start, stream_);
}

stopwatch::~stopwatch() {
  if (events_ != nullptr) detail::cuda_events()->destroy(*events_);
  delete events_;
}

void stopwatch::stop() noexcept {
  if (std::exchange(stopped_, true)) return;
  ended_ = read_ticks();
  if (!on_gpu_ || failed_) return;
  detail::event_source& source = *detail::cuda_events();
  failed_ = source.is_capturing(stream_) || !source.record(*events_, events_->stop, stream_);
}

duration stopwatch::elapsed() {
  stop();
  if (tick_length_ == 0) tick_length_ = nanoseconds_per_tick();
  duration time(static_cast<double>(ended_ - began_) * tick_length_);
  if (on_gpu_ && (failed_ || detail::cuda_events()->read(*events_, true, time) !=
                                 detail::event_source::progress::done)) {
    throw error(
        "the stopwatch has no GPU time: there is no GPU, its stream was being captured, or CUDA "
        "has failed",
        "Time the graph's launch instead of its capture, and check CUDA's errors");
  }
  return time;
}

}  // namespace kerntime
