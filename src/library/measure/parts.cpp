// Each stage is timed alone, and each front part of the sequence together. What a stage adds to the
// sequence, beyond its own GPU time, is put down to a cause only as far as separate evidence goes:
// traces for cache and overlap, and the stage's own launch-to-done time for idleness.

#include "base/format.hpp"
#include "measure/variant_runner.hpp"

namespace kerntime {
namespace {

struct front_part {
  gpu_work work;
  probe latency;
  std::optional<trace> traced;
};

void attribute(const std::deque<variant_runner>& stages, const std::deque<front_part>& fronts,
               result& into) {
  attribution& found = into.parts;
  found.whole = fronts.back().latency.found;
  for (std::size_t i = 0; i < stages.size(); ++i) {
    const variant_runner& stage = stages[i];
    const auto& alone = stage.traced();
    const measurement& timed = into.measurements[i];
    // Unless it could be gated, only a trace separates its GPU time from the host's.
    const duration own =
        timed.timed_by != method::gated_events && alone ? alone->busy : timed.time.median;
    duration extra = fronts[i].latency.found.median -
                     (i > 0 ? fronts[i - 1].latency.found.median : duration{}) - own;
    found.parts += own;
    if (i > 0 && alone && fronts[i].traced && fronts[i - 1].traced) {
      const duration summed = fronts[i].traced->summed - fronts[i - 1].traced->summed;
      const duration busy = fronts[i].traced->busy - fronts[i - 1].traced->busy;
      const duration cache_effect = summed - alone->summed;
      const duration overlap = (busy - summed) - (alone->busy - alone->summed);
      found.cache_effects += cache_effect;
      found.overlap += overlap;
      extra -= cache_effect + overlap;
    }
    // Even one stage alone has a launch and a wait, whether or not it blocks.
    const bool blocked = i > 0 && (stage.blocks_host() || stages[i - 1].blocks_host());
    (blocked ? found.blocking : found.launch_cost) +=
        std::clamp(extra, duration{}, std::max(stage.latency() - own, duration{}));
  }
  found.unexplained = found.whole.median - found.parts - found.launch_cost - found.blocking -
                      found.cache_effects - found.overlap;
}

}  // namespace

void time_parts(const bench_context& context, const variant_list& variants, result& into) {
  std::deque<variant_runner> stages;
  for (const detail::variant_parts& v : variants) {
    if (!stages.emplace_back(context, v).variant().on_gpu) {
      throw error(text("the stage '{}' is a CPU variant", stages.back().variant().name),
                  "Make every stage with kerntime::gpu");
    }
  }
  if (context.gpu == nullptr || stages.empty()) {
    into.skipped =
        stages.empty() ? "it has no stages." : text("it needs a GPU: {}.", context.why_no_gpu);
    return;
  }
  for (variant_runner& stage : stages) stage.first_call();
  if (context.options.once) {
    into.notes.emplace_back("Each stage ran once, and was not timed.");
    return;
  }

  const cache mode = stages[0].measured.cache_mode;
  const auto reset_all = [&] {
    for (const variant_runner& stage : stages) {
      const detail::step& reset = stage.variant().reset;
      if (reset.run)
        context.gpu->time_on_host({[&](CUstream_st* s) { reset.run(s, 1); }, reset.takes_stream},
                                  cache::warm);
    }
  };
  std::deque<front_part> fronts;
  std::vector<probe*> probes;
  for (variant_runner& stage : stages) {
    stage.prepare(context.options.precision);
    front_part& front = fronts.emplace_back();
    front.work.submit = [&stages, count = fronts.size()](CUstream_st* stream) {
      for (std::size_t i = 0; i < count; ++i) stages[i].variant().body.run(stream, 1);
    };
    const auto take = [&context, &reset_all, &front, mode] {
      reset_all();
      return context.gpu->time_on_host(front.work, mode).latency;
    };
    front.latency = {take, context.options.precision, duration(300), true, {}};
    front.traced = context.gpu->trace_work(front.work, reset_all, mode, {}, 5);
    std::ranges::copy(stage.probes(), std::back_inserter(probes));
    probes.push_back(&front.latency);
  }
  sample_together(context, probes, stages.size(), true, into);
  for (variant_runner& stage : stages) into.measurements.push_back(stage.finish());
  attribute(stages, fronts, into);
}

}  // namespace kerntime
