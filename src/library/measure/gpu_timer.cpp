#include "measure/gpu_timer.hpp"

#include "base/format.hpp"
#include "base/units.hpp"
#include "stats/estimate.hpp"

namespace kerntime {
namespace {

constexpr duration shortest_gate_timeout = 2ms;
constexpr duration longest_gate_timeout = 200ms;
constexpr duration shortest_work = 400ns;
constexpr duration escape_seen_on_host = 20us;
// A wait for the device returns this long after its work, or sooner.
constexpr duration usual_wait = 30us, longest_wait = 300us;

constexpr const char* why_open =
    "It blocks the host, by waiting for the GPU or filling the launch queue, so its time includes "
    "the host's part.";

}  // namespace

gpu_timer::gpu_timer(device& gpu, gpu_work body, cache mode, std::function<void()> reset)
    : gpu_(gpu),
      body_(std::move(body)),
      mode_(mode),
      reset_(std::move(reset)),
      stream_is_settled_(body_.stream.has_value()) {}

void gpu_timer::try_gate() {
  // A library may compile or record a graph on its second and third calls too.
  const auto call = [&] { return reset_(), gpu_.time_on_host(body_, cache::warm); };
  host_sample ungated = call();
  for (bool is_falling = true; is_falling && ungated.launch_cost > 1ms;) {
    const duration before = std::exchange(ungated, call()).launch_cost;
    is_falling = ungated.launch_cost < before / 2;
  }
  latency_ = ungated.latency;
  timeout_ = std::min(shortest_gate_timeout + 3 * ungated.launch_cost, longest_gate_timeout);
  // Either may be the host's bad luck once, but not twice.
  blocks_host_ = outlasted_events_ = true;
  for (int attempt = 0; attempt < 2 && (blocks_host_ || outlasted_events_); ++attempt) {
    reset_();
    const event_sample trial = gpu_.time_with_events(body_, cache::warm, timeout_);
    trial_reading_ = trial.reading;
    blocks_host_ &= trial.gate_timed_out;
    outlasted_events_ &= trial.left_running > escape_seen_on_host;
  }
  if (blocks_host_) fall_back(method::open_events, why_open);
}

std::optional<trace> gpu_timer::trace_on(const gpu_work& work, duration linger, bool briefly) {
  return gpu_.trace_work(
      work, {reset_, mode_, gate_timeout(), briefly || latency_ > 20ms ? 1 : 3, linger});
}

void gpu_timer::take_trace(duration linger, bool briefly) {
  wanted_trace_ = true;
  trace_ = trace_on(body_, linger, briefly);
  // Passing from the events' stream to another and back adds 2 µs, if they are ordered at all.
  if (trace_ && trace_->elsewhere && !std::exchange(stream_is_settled_, true)) {
    for (CUstream_st* stream : std::vector(trace_->likely_streams)) {
      gpu_work moved = body_;
      moved.stream = stream;
      auto there = trace_on(moved, linger, briefly);
      if (!there || there->elsewhere || there->escaped) continue;
      body_ = std::move(moved);
      trace_ = std::move(there);
      try_gate();
      break;
    }
  }
  if (!trace_) return do_without_trace();
  if (trace_->escaped || (trace_->late && body_.settle)) time_on_host_for_escape();
}

// Work that has to be waited for is most likely on a stream of its library's own.
void gpu_timer::do_without_trace() {
  if (outlasted_events_ || body_.settle) time_on_host_for_escape();
}

bool gpu_timer::finds_gpu_work() {
  if (trace_) return !trace_->work.empty() || trace_->late;
  return method_ != method::gated_events || trial_reading_ > read_bare_events() + shortest_work;
}

gpu_timer::reading gpu_timer::read(std::vector<gpu_bytes> watched) {
  if (method_ == method::host_clock) return {gpu_.time_on_host(body_, mode_).latency, true, {}};
  gpu_work work = body_;
  work.watched = std::move(watched);
  const event_sample sample = gpu_.time_with_events(work, mode_, gate_timeout());
  ++readings_;
  discarded_ += sample.gate_timed_out ? 1 : 0;
  left_work_running_ += sample.left_running > escape_seen_on_host ? 1 : 0;
  return {sample.gate_timed_out ? std::max(timeout_, sample.reading) : sample.reading,
          !sample.gate_timed_out,
          work.watched.empty() ? std::nullopt : std::optional(sample.fingerprint)};
}

duration gpu_timer::read_other(gpu_work work) {
  work.takes_stream = body_.takes_stream;
  work.stream = body_.stream;
  return method_ == method::host_clock ? gpu_.time_on_host(work, mode_).latency
                                       : gpu_.time_with_events(work, mode_, gate_timeout()).reading;
}

duration gpu_timer::read_bare_events() {
  std::vector<duration> bare(9);
  std::ranges::generate(bare, [&] { return read_other({[](CUstream_st*) {}}); });
  return estimate_median(bare).median;
}

duration gpu_timer::read_empty_kernel() { return read_other(gpu_.empty_kernel()); }

// A small memset or copy is done without a kernel, and so pays only for the two events. Larger ones
// are kernels underneath. The traced time tells which this is, or else that no kernel is so short.
std::optional<duration> gpu_timer::overhead_without_kernels(duration body_reading,
                                                            duration usual_overhead) {
  const duration as_kernel = body_reading - usual_overhead;
  if (method_ != method::gated_events ||
      (trace_ ? trace_->in_kernels > 0ns : as_kernel > gpu_.empty_kernel_length() / 2))
    return {};
  const duration events = read_bare_events();
  if (trace_ && abs(as_kernel - trace_->busy) < abs(body_reading - events - trace_->busy))
    return {};
  return events;
}

bool gpu_timer::seems_to_miss_work(duration time, duration after_launch) const {
  if (method_ == method::host_clock) return false;
  // A trace has found no escape, so the host's word alone must be beyond doubt.
  if (trace_) return after_launch > 2 * time + longest_wait;
  return after_launch > 1.1 * time + usual_wait ||
         (left_work_running_ >= 3 && 8 * left_work_running_ >= readings_);
}

bool gpu_timer::often_blocks() const {
  return method_ == method::gated_events && discarded_ >= 3 && 4 * discarded_ > readings_;
}

bool gpu_timer::fall_back(method coarser, std::string why) {
  if (method_ >= coarser) return false;
  method_ = coarser;
  why_coarse_ = why.empty() ? why_open : std::move(why);
  readings_ = discarded_ = left_work_running_ = 0;
  return true;
}

bool gpu_timer::time_on_host_for_escape() {
  return fall_back(method::host_clock,
                   "Some of its work is on a stream that is not ordered with the one that it was "
                   "given, so it is timed on the host, to a device-wide wait. For a finer figure, "
                   "join the streams with events, or name its own with .stream().");
}

std::vector<std::string> gpu_timer::notes() const {
  std::vector<std::string> all;
  if (!why_coarse_.empty())
    all.push_back(
        why_coarse_ +
        (trace_ ? text(" Traced, the GPU was busy for {}.", time_text(trace_->busy)) : ""));
  if (discarded_ * 10 > readings_)
    all.push_back(text("{} were discarded, because it sometimes blocks the host.",
                       counted(discarded_, "sample")));
  if (!trace_) {
    if (wanted_trace_)
      all.push_back(
          text("There is no list of its kernels, since {}. Short work on another stream would go "
               "unnoticed, or read about 2 µs long.",
               gpu_.why_untraceable()));
    return all;
  }
  if (trace_->elsewhere && method_ == method::gated_events)
    all.emplace_back(
        "Its work is not on the stream that it was given, which adds about 2 µs. Name its own with "
        ".stream().");
  if (std::string note = gpu_.note_on_tracing(); !note.empty()) all.push_back(std::move(note));
  if (trace_->work.empty())
    all.emplace_back("It submitted no GPU work. Use kerntime::cpu for host code.");
  if (trace_->late)
    all.emplace_back(
        "Another thread submitted GPU work after it returned, which is not in its time.");
  return all;
}

}  // namespace kerntime
