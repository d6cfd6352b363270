#include "measure/variant_runner.hpp"

#include "base/format.hpp"
#include "base/units.hpp"
#include "stats/estimate.hpp"

namespace kerntime {
namespace {

constexpr duration shortest_cpu_sample = 20us;  // the clock costs a thousandth of that
constexpr duration gpu_good_enough = 50ns;
constexpr duration event_resolution = 32ns;
constexpr double host_figure_looseness = 5;
constexpr duration host_good_enough = 500ns;
constexpr duration shortest_gate_timeout = 2ms;
constexpr duration longest_gate_timeout = 200ms;
constexpr duration escape_seen_on_host = 20us;

gpu_work as_work(const detail::step& step) {
  return {[&step](CUstream_st* stream) { step.run(stream, 1); }, step.takes_stream};
}

}  // namespace

variant_runner::variant_runner(const bench_context& context, detail::variant_parts variant)
    : context_(context), variant_(std::move(variant)), body_(as_work(variant_.body)) {
  measured.name = variant_.name;
  if (!variant_.on_gpu) return;
  measured.timed_by = method::gated_events;
  measured.cache_mode = variant_.cache_chosen ? variant_.cache_mode : context.options.cache_mode;
}

void variant_runner::run_untimed(const detail::step& step) {
  if (!step.run) return;
  variant_.on_gpu ? void(context_.gpu->time_on_host(as_work(step), cache::warm))
                  : step.run(nullptr, 1);
}

void variant_runner::first_call() {
  run_untimed(variant_.reset);
  run_untimed(variant_.upload);
  const duration began = context_.now();
  run_untimed(variant_.body);
  measured.first_call = context_.now() - began;
  run_untimed(variant_.download);
}

void variant_runner::prepare(double precision) {
  time_.precision = precision;
  time_.leads = true;
  if (variant_.on_gpu) {
    choose_gpu_method();
    make_gpu_probes();
  } else {
    prepare_cpu();
  }
  // The overhead need only be known well enough for this body.
  const duration typical = warm_up(context_, time_);
  empty_.good_enough = std::max(empty_.good_enough, time_.precision * typical / 2);
  launch_costs_.clear();
  total_cpu_time_ = total_wall_time_ = {};
}

void variant_runner::prepare_cpu() {
  time_.take = [this] {
    run_untimed(variant_.reset);
    const duration cpu_began = context_.cpu_time();
    const duration began = context_.now();
    variant_.body.run(nullptr, batch_);
    const duration took = context_.now() - began;
    total_cpu_time_ += context_.cpu_time() - cpu_began;
    total_wall_time_ += took;
    return took / static_cast<double>(batch_);
  };
  // A body with a reset cannot be batched, since each call needs its own.
  const auto sample_length = [&] {
    return std::min(*time_.take(), *time_.take()) * static_cast<double>(batch_);
  };
  while (!variant_.reset.run && measured.first_call < 100ms && batch_ < 1 << 24 &&
         sample_length() < shortest_cpu_sample)
    batch_ *= 2;
}

void variant_runner::choose_gpu_method() {
  device& gpu = *context_.gpu;
  const auto reset = [this] { run_untimed(variant_.reset); };
  reset();
  const host_sample ungated = gpu.time_on_host(body_, cache::warm);
  gate_timeout_ = std::min(shortest_gate_timeout + 3 * ungated.launch_cost, longest_gate_timeout);
  // One timeout may be the host's bad luck; a second means that the body waits for the GPU.
  duration left_running = duration::max();
  int timeouts = 0;
  for (int attempt = 0; attempt < 2; ++attempt) {
    reset();
    const event_sample trial = gpu.time_with_events(body_, cache::warm, gate_timeout_);
    timeouts += trial.gate_timed_out ? 1 : 0;
    left_running = std::min(left_running, trial.left_running);
  }
  blocks_host_ = timeouts == 2;
  if (blocks_host_) {
    gate_timeout_ = {};
    measured.timed_by = method::open_events;
  }
  trace_ = gpu.trace_work(body_, reset, measured.cache_mode, gate_timeout_,
                          ungated.latency < 20ms ? 3 : 1);
  if (trace_) measured.work = trace_->work;
  if (trace_ ? trace_->escaped : left_running > escape_seen_on_host)
    measured.timed_by = method::host_clock;
}

std::optional<duration> variant_runner::gpu_reading(const gpu_work& work, bool is_body) {
  if (is_body) run_untimed(variant_.reset);
  if (measured.timed_by == method::host_clock)
    return context_.gpu->time_on_host(work, measured.cache_mode).latency;
  const event_sample sample =
      context_.gpu->time_with_events(work, measured.cache_mode, gate_timeout_);
  discarded_ += sample.gate_timed_out && is_body ? 1 : 0;
  return sample.gate_timed_out ? std::nullopt : std::optional(sample.reading);
}

probe variant_runner::on_host(gpu_work work, bool resets) {
  const auto take = [this, work = std::move(work), resets] {
    if (resets) run_untimed(variant_.reset);
    return context_.gpu->time_on_host(work, measured.cache_mode).latency;
  };
  return {take, host_figure_looseness * context_.options.precision, host_good_enough, false, {}};
}

void variant_runner::make_gpu_probes() {
  const duration good_enough =
      measured.timed_by == method::gated_events ? gpu_good_enough : host_good_enough;
  // The reading and the empty kernel's each take a share of the error that their difference may
  // have.
  time_.take = [this] { return gpu_reading(body_, true); };
  time_.good_enough = 0.8 * good_enough;
  time_.precision *= 0.6;
  empty_ = {[this, empty = context_.gpu->empty_kernel(body_.takes_stream)] {
              return gpu_reading(empty, false);
            },
            0,
            0.6 * good_enough,
            true,
            {}};

  latency_ = on_host(body_, true);
  latency_.take = [this] {
    run_untimed(variant_.reset);
    const host_sample sample = context_.gpu->time_on_host(body_, measured.cache_mode);
    launch_costs_.push_back(sample.launch_cost);
    return sample.latency;
  };
  if (variant_.upload.run) upload_ = on_host(as_work(variant_.upload), false);
  if (variant_.download.run) download_ = on_host(as_work(variant_.download), false);
  if (!variant_.upload.run && !variant_.download.run) return;
  const auto all_steps = [this](CUstream_st* stream) {
    for (const detail::step* step : {&variant_.upload, &variant_.body, &variant_.download}) {
      if (step->run) step->run(stream, 1);
    }
  };
  end_to_end_ = on_host({all_steps, true}, true);
}

std::vector<probe*> variant_runner::probes() {
  std::vector<probe*> all{&time_, &empty_, &latency_, &upload_, &download_, &end_to_end_};
  std::erase_if(all, [](const probe* p) { return !p->take; });
  return all;
}

measurement variant_runner::finish() {
  if (!time_.found) {
    throw error(
        text("no sample of {} could be used, since its gate timed out every time", variant_.name),
        "Make it wait for the GPU either always or never");
  }
  measured.time = time_.found;
  if (variant_.on_gpu) {
    const duration own_length = context_.gpu->empty_kernel_length();
    measured.overhead = empty_.found.median - own_length;
    measured.time = less(time_.found, empty_.found, own_length);
    measured.time.precise &=
        empty_.found.precise ||
        half_width(measured.time) <= context_.options.precision * measured.time.median;
    std::tie(measured.latency, measured.upload, measured.download, measured.end_to_end) =
        std::tie(latency_.found, upload_.found, download_.found, end_to_end_.found);
    measured.launch_cost = estimate_median(launch_costs_);
    measured.launch_cost.precise = latency_.found.precise;
    add_gpu_notes();
  } else {
    if (total_wall_time_ > duration{})
      measured.cpu_time = measured.time.median * (total_cpu_time_ / total_wall_time_);
    if (measured.time.median < 0.5ns)
      measured.notes.emplace_back(
          "It takes no time, so the compiler may have removed its work. Return its result, or pass "
          "it to kerntime::keep.");
    if (batch_ == 1 && measured.time.median < 2us)
      measured.notes.emplace_back(
          "Its reset stops it being batched, so its time includes reading the clock.");
  }
  const std::string variation =
      explain_variation(measured.time, variant_.on_gpu ? event_resolution : duration{});
  if (!variation.empty()) measured.notes.push_back(variation);
  return measured;
}

void variant_runner::add_gpu_notes() {
  std::vector<std::string>& notes = measured.notes;
  const std::string alone =
      trace_ ? text(" Traced, the GPU was busy for {}.", time_text(trace_->busy)) : "";
  if (measured.timed_by == method::host_clock) {
    notes.push_back(
        "Some of its work is on a stream that is not ordered with the one that it was given, so it "
        "is timed on the host, to a device-wide wait. Join the streams with events for a finer "
        "figure." +
        alone);
  } else if (measured.timed_by == method::open_events) {
    notes.push_back(
        "It blocks the host, by waiting for the GPU or filling the launch queue, so its time "
        "includes the host's part." +
        alone);
  }
  if (!trace_)
    notes.push_back(text(
        "There is no list of its kernels, and short work on other streams would go unnoticed: {}.",
        context_.gpu->why_untraceable()));
  if (trace_ && trace_->left_launches_dearer)
    notes.emplace_back(
        "This CUPTI is older than 12.6, and stays attached, which adds about a fifth to the launch "
        "cost. Its kernel time is not affected.");
  if (trace_ && trace_->work.empty())
    notes.emplace_back("It submitted no GPU work. Use kerntime::cpu for host code.");
  if (discarded_ * 10 > time_.found.samples.size())
    notes.push_back(text("{} were discarded, because it sometimes blocks the host.",
                         counted(discarded_, "sample")));
}

void sample_together(const bench_context& context, std::vector<probe*> probes, std::size_t variants,
                     bool uses_gpu, result& into) {
  const gpu_condition before = uses_gpu ? context.gpu->condition() : gpu_condition{};
  sample_all(context, probes, context.options.time_limit * static_cast<double>(variants));
  const gpu_condition after = uses_gpu ? context.gpu->condition() : gpu_condition{};
  const std::string& cause = after.throttled_by.empty() ? before.throttled_by : after.throttled_by;
  if (!cause.empty())
    into.notes.push_back(text("The GPU was throttled by {}, to {} MHz.", cause,
                              std::min(before.clock_mhz, after.clock_mhz)));
  if (std::abs(static_cast<double>(after.clock_mhz) - before.clock_mhz) > 0.02 * before.clock_mhz) {
    into.notes.push_back(text("The GPU's clock went from {} to {} MHz while this was measured.",
                              before.clock_mhz, after.clock_mhz));
  }
  if (const unsigned others = std::max(before.other_processes, after.other_processes); others > 0) {
    into.notes.push_back(text("The GPU is shared with {}, which may take turns with this one.",
                              counted(others, "other process", "other processes")));
  }
}

}  // namespace kerntime
