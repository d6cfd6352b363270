#include "measure/variant_runner.hpp"

#include "base/format.hpp"
#include "base/units.hpp"
#include "cuda/limits.hpp"
#include "measure/roofline.hpp"
#include "stats/estimate.hpp"

namespace kerntime {
namespace {

constexpr duration shortest_cpu_sample = 20us;  // the clock costs a thousandth of that
constexpr duration gpu_good_enough = 50ns;
constexpr duration event_resolution = 32ns;
constexpr double host_figure_looseness = 5;
constexpr duration host_good_enough = 500ns;
constexpr std::size_t samples_of_a_loser = 3, latencies_in_a_sweep = 10;
// A card answers a change of load within some milliseconds, and a sample's pause is far shorter.
constexpr duration heating_between_samples = 20ms;

}  // namespace

variant_runner::variant_runner(const bench_context& context, detail::variant_parts variant)
    : context_(context), variant_(std::move(variant)) {
  measured.name = variant_.name;
  if (!variant_.on_gpu) return;
  measured.timed_by = method::gated_events;
  measured.cache_mode = variant_.cache_mode.value_or(context.options.cache_mode);
  timer.emplace(*context.gpu, as_work(variant_.body), measured.cache_mode,
                [this] { before_call(); });
}

gpu_work variant_runner::as_work(const detail::step& step) const {
  return {[&step](CUstream_st* stream) { step.run(stream, 1); },
          step.takes_stream,
          variant_.stream,
          {},
          &step == &variant_.body ? variant_.function.settle : nullptr};
}

void variant_runner::attempt(const std::function<void()>& calls) {
  context_.stop_if_asked();
  try {
    if (stands()) calls();
  } catch (const refused_call& failure) {
    context_.gpu->forget_refused_call();
    refuse(refusal::launch, failure.what());
  } catch (const detail::refused_output& failure) {
    refuse(refusal::wrong_output, failure.why);
  }
}

void variant_runner::refuse(refusal why, std::string words) {
  if (!stands()) return;
  measurement without_times;
  without_times.name = measured.name;
  without_times.timed_by = measured.timed_by;
  without_times.cache_mode = measured.cache_mode;
  without_times.errors = measured.errors;
  without_times.refused = why;
  without_times.mismatch = std::move(words);
  measured = std::move(without_times);
  close_probes(0);
}

void variant_runner::close_probes(std::size_t at) {
  for (probe* p : {&time_, &latency_, &upload_, &download_, &end_to_end_}) p->most_samples = at;
}

void variant_runner::drop() {
  measured.dropped = true;
  close_probes(samples_of_a_loser);
}

// The reading and the empty kernel's each take a share of the error that their difference may have.
void variant_runner::set_precision(double precision) {
  time_.precision = timer ? 0.8 * precision : precision;
}

void variant_runner::run_untimed(const detail::step& step) {
  if (!step.run) return;
  if (variant_.on_gpu) return void(context_.gpu->time_on_host(as_work(step), cache::warm));
  &step == &variant_.body ? run_on_host(1) : step.run(nullptr, 1);
}

// A library may compute on threads of its own, so each call's result is waited for.
void variant_runner::run_on_host(std::size_t times) {
  if (!variant_.function.settle) return variant_.body.run(nullptr, times);
  for (std::size_t i = 0; i < times; ++i) variant_.body.run(nullptr, 1), variant_.function.settle();
}

// The user's reset may read an input that has to be restored, or overwrite one. A function's
// reset is given the arguments in order to change them.
void variant_runner::reset() {
  if (hooks.restore) hooks.restore();
  run_untimed(variant_.reset);
  if (hooks.restore && variant_.reset.run && !variant_.function.returned) hooks.restore();
}

void variant_runner::before_call() {
  if (hooks.poison) hooks.poison();
  reset();
}

void variant_runner::first_call() {
  const duration began = context_.now();
  run_untimed(variant_.body);
  measured.first_call = std::max(measured.first_call, context_.now() - began);
}

void variant_runner::first_whole_call() { measured.first_call = run_every_step(); }

duration variant_runner::run_every_step() {
  reset();
  run_untimed(variant_.upload);
  const duration began = context_.now();
  run_untimed(variant_.body);
  const duration took = context_.now() - began;
  run_untimed(variant_.download);
  return took;
}

duration variant_runner::time_one_call() {
  if (timer) return timer->read().time;
  const duration began = context_.now();
  run_on_host(1);
  return context_.now() - began;
}

gpu_timer::reading variant_runner::take_sample() {
  gpu_timer::reading taken{{}, false, {}};
  attempt([&] {
    before_call();
    if (timer) {
      taken = timer->read(hooks.watched);
    } else {
      const duration cpu_began = context_.cpu_time();
      const duration began = context_.now();
      run_on_host(batch_);
      const duration took = context_.now() - began;
      total_cpu_time_ += context_.cpu_time() - cpu_began;
      total_wall_time_ += took;
      taken = {took / static_cast<double>(batch_), true, {}};
    }
    if (hooks.inspect) hooks.inspect(taken.fingerprint);
  });
  return taken;
}

duration variant_runner::time_usual_call() { return take_sample().time; }

bool variant_runner::is_far_slower(duration reading, duration than) const {
  if (!timer) return reading > 3 * than + 3us;
  if (timer->timed_by() != method::gated_events) return reading > 3 * than + 30us;
  return reading > (measured.cache_mode == cache::cold ? 1.5 : 3) * than + 1us;
}

void variant_runner::finished_late() {
  if (!timer || !timer->time_on_host_for_escape())
    refuse(refusal::hidden_work,
           "its output was still being written after it had returned, so another thread does work "
           "that is not in its time. Wait for that thread in the body.");
}

// A body with a reset cannot be batched, since each call needs its own.
void variant_runner::choose_batch() {
  const auto sample_length = [&] {
    return std::min(time_usual_call(), time_usual_call()) * static_cast<double>(batch_);
  };
  while (!needs_reset() && measured.first_call < 100ms && batch_ < 1 << 24 && stands() &&
         sample_length() < shortest_cpu_sample)
    batch_ *= 2;
}

void variant_runner::settle_side() {
  if (!variant_.function.may_be_host_code || !timer || timer->finds_gpu_work()) return;
  timer.reset();
  variant_.on_gpu = false;
  measured.timed_by = method::wall_clock;
  measured.cache_mode = cache::warm;
}

void variant_runner::prepare(double precision, overhead_probes& overheads, bool briefly) {
  measured.dropped = false;
  time_ = {[this] {
             const gpu_timer::reading taken = take_sample();
             if (timer && timer->often_blocks()) timer->fall_back(method::open_events, "");
             if (is_stale()) close_probes(0);
             return taken.is_usable ? std::optional(taken.time) : std::nullopt;
           },
           precision,
           {},
           true};
  set_precision(precision);
  if (timer) {
    measured.timed_by = timer->timed_by();
    time_.reads_in_steps = measured.timed_by == method::gated_events;
    const duration good_enough = time_.reads_in_steps ? gpu_good_enough : host_good_enough;
    time_.good_enough = 0.8 * good_enough;
    if (!context_.options.time_only) make_host_probes();
    if (briefly && !end_to_end_.take) latency_.most_samples = latencies_in_a_sweep;
    const duration typical = warm_up(context_, time_, briefly ? 1 : 3);
    // The overhead need only be known well enough for the shortest body.
    const duration wanted = std::max(0.6 * good_enough, time_.precision * typical / 2);
    const probe fresh{[method = *timer]() mutable { return method.read_empty_kernel(); }, 0, wanted,
                      true, time_.reads_in_steps};
    empty_ = &overheads.try_emplace(timer->overhead_key(), fresh).first->second;
    empty_->good_enough = std::min(empty_->good_enough, wanted);
  } else {
    choose_batch();
    warm_up(context_, time_, 3);
  }
  launch_costs_.clear();
  total_cpu_time_ = total_wall_time_ = {};
}

probe variant_runner::on_host(std::function<duration()> take) {
  const auto guarded = [this, take = std::move(take)] {
    std::optional<duration> time;
    attempt([&] { time = take(); });
    return time;
  };
  return {guarded, host_figure_looseness * context_.options.precision, host_good_enough};
}

void variant_runner::make_host_probes() {
  const auto time_on_host = [this](const gpu_work& work) {
    return context_.gpu->time_on_host(work, measured.cache_mode);
  };
  latency_ = on_host([=, this] {
    before_call();
    const host_sample sample = time_on_host(timer->body());
    launch_costs_.push_back(sample.launch_cost);
    return sample.latency;
  });
  if (variant_.upload.run)
    upload_ = on_host([=, this] { return time_on_host(as_work(variant_.upload)).latency; });
  if (variant_.download.run)
    download_ = on_host([=, this] { return time_on_host(as_work(variant_.download)).latency; });
  if (!variant_.upload.run && !variant_.download.run) return;
  const auto all_steps = [this](CUstream_st* stream) {
    for (const detail::step* step : {&variant_.upload, &variant_.body, &variant_.download}) {
      if (step->run) step->run(stream, 1);
    }
  };
  end_to_end_ = on_host([=, this] {
    before_call();
    return time_on_host({all_steps, true, variant_.stream}).latency;
  });
}

std::vector<probe*> variant_runner::probes() {
  std::vector<probe*> all{&time_, &latency_, &upload_, &download_, &end_to_end_};
  std::erase_if(all, [](const probe* p) { return !p->take; });
  return all;
}

void variant_runner::finish() {
  if (!is_timed() || is_stale()) return;
  if (!time_.found) {  // the time limit passed while its few samples were all discarded
    if (timer) timer->fall_back(method::open_events, "");
    return;
  }
  measured.time = time_.found;
  if (!timer) {
    if (total_wall_time_ > duration{})
      measured.cpu_time = measured.time.median * (total_cpu_time_ / total_wall_time_);
    return;
  }
  const estimate& empty = empty_->found;
  const duration usual = empty.median - context_.gpu->empty_kernel_length();
  measured.overhead = timer->overhead_without_kernels(time_.found.median, usual).value_or(usual);
  measured.time = less(time_.found, empty, empty.median - measured.overhead);
  measured.time.precise =
      (time_.found.precise && empty.precise) ||
      (!measured.dropped && measured.time.samples.size() >= 24 &&
       half_width(measured.time) <= context_.options.precision * measured.time.median);
  std::tie(measured.latency, measured.upload, measured.download, measured.end_to_end) =
      std::tie(latency_.found, upload_.found, download_.found, end_to_end_.found);
  measured.launch_cost = estimate_median(launch_costs_);
  measured.launch_cost.precise = latency_.found.precise;
}

// Between samples the body runs back to back. Those of the first half are left out, as the card is
// still heating up.
void variant_runner::measure_sustained() {
  const duration began = context_.now(), length = context_.options.sustained;
  const duration each = std::max<duration>(measured.time.median, timer ? 5us : 1ns);
  const auto calls =
      static_cast<std::size_t>(std::min(heating_between_samples, length / 50) / each);
  probe hot;
  hot.reads_in_steps = time_.reads_in_steps;
  for (int tries = 0; stands() && (context_.now() - began < length || tries < 3);) {
    attempt([&] {
      const std::size_t together = needs_reset() ? 1 : calls;
      for (std::size_t done = 0; done < calls; done += together) {
        reset();
        timer ? context_.gpu->run_back_to_back(timer->body(), together) : run_on_host(together);
      }
    });
    const gpu_timer::reading taken = take_sample();
    if (context_.now() - began < length / 2) continue;
    ++tries;
    if (taken.is_usable) hot.samples.push_back(taken.time);
  }
  if (!stands() || hot.samples.empty()) return;
  measured.sustained = estimate_of(hot);
  if (timer)
    measured.sustained =
        less(measured.sustained, empty_->found, empty_->found.median - measured.overhead);
  measured.sustained.precise = half_width(measured.sustained) <=
                               std::max(context_.options.precision * measured.sustained.median,
                                        timer ? gpu_good_enough : duration{});
}

std::string variant_runner::add_limit(const result& declared) {
  if (!timer || !measured.time) return "";
  counted_work counted;
  if (context_.options.counters && !measured.dropped && timer->traced()) {
    attempt([&] {
      counted = context_.gpu->count_work(
          timer->body(), [this] { before_call(); }, measured.cache_mode,
          std::max(measured.latency.median, measured.time.median));
    });
  }
  for (traced_work& one : measured.work) {
    const auto found = std::ranges::find(counted.kernels, one.name, &kernel_limit::kernel);
    if (found != counted.kernels.end()) one.limit = *found;
    if (measured.limit.kernel.empty()) measured.limit = one.limit;
  }
  if (measured.limit.dram_bytes) measured.limit.dram_bytes = counted.dram_bytes;
  // Any other method's time has the host's part in it.
  if (measured.timed_by == method::gated_events)
    measured.roofline =
        place_on_roofline(context_.gpu->facts(), declared, measured, counted.dram_bytes);
  if (context_.options.counters && !timer->traced())
    return text("There are no hardware counters, since {}.", context_.gpu->why_untraceable());
  return how_to_get_counters(counted.state);
}

void variant_runner::add_notes() {
  if (!measured.time) return;
  std::vector<std::string> notes;
  if (timer) {
    notes = timer->notes();
    if (timer->traced()) measured.work = timer->traced()->work;
  } else if (measured.time.median < 0.5ns) {
    notes.emplace_back(
        "It takes no time, so the compiler may have removed its work. Return its result, or pass "
        "it to kerntime::keep.");
  } else if (batch_ == 1 && measured.time.median < 2us) {
    notes.emplace_back("Its reset stops it being batched, so its time includes reading the clock.");
  }
  const std::string variation =
      explain_variation(measured.time, timer ? event_resolution : duration{});
  if (!variation.empty()) notes.push_back(variation);
  measured.notes.insert(measured.notes.begin(), notes.begin(), notes.end());
}

}  // namespace kerntime
