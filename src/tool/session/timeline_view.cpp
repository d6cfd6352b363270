#include "session/timeline_view.hpp"

#include <map>

#include "analysis/accounts.hpp"
#include "analysis/tables.hpp"
#include "base/format.hpp"
#include "cuda/kernel_names.hpp"

namespace kerntime {
namespace {

// These bound the size of a page.
constexpr std::size_t overview_stretches = 2400, close_up_stretches = 200;
constexpr std::size_t most_threads = 6, most_streams = 10, most_timer_lanes = 4;
constexpr std::size_t most_close_ups = 12, most_kernels = 6, fewest_calls = 10;

// Takes things in order of start. Whenever it has too many, it merges at a coarser grain.
class lane_builder {
 public:
  lane_builder(interval window, std::size_t most) : window_(window), most_(most) {}

  void add(interval when, activity what, u32 id) {
    stretch next{when.clipped(window_), 1, {}, {}, id, ""};
    next.held[static_cast<std::size_t>(what)] = next.longest = next.when.length();
    append(std::move(next));
    while (stretches_.size() > most_) {
      grain_ = std::max(grain_ + grain_ / 4 + 1ns, per(window_.length(), 64 * most_));
      for (stretch& earlier : std::exchange(stretches_, {})) append(std::move(earlier));
    }
  }

  lane_view finish(std::string name, bool on_host, const auto& name_of) {
    for (stretch& one : stretches_) one.name = name_of(one.longest_id);
    return {std::move(name), on_host, std::move(stretches_)};
  }

 private:
  void append(stretch next) {
    if (stretches_.empty() ||
        std::max(next.when.end, stretches_.back().when.end) - stretches_.back().when.start >=
            grain_)
      return stretches_.push_back(std::move(next));
    stretch& last = stretches_.back();
    last.when.end = std::max(last.when.end, next.when.end);
    last.count += next.count;
    for (std::size_t a = 0; a < activity_count; ++a)
      last.held[a] = std::min(last.held[a] + next.held[a], never);
    if (next.longest > last.longest)
      std::tie(last.longest, last.longest_id) = std::tie(next.longest, next.longest_id);
  }

  interval window_;
  std::size_t most_;
  nanos grain_{};
  std::vector<stretch> stretches_;
};

class view_builder {
 public:
  view_builder(const run_index& run, const std::vector<host_timeline>& timelines)
      : run_(run), threads_(run.recorded.threads), timelines_(timelines) {}

  timeline_view overview(interval window, const std::vector<timer>& timers) const {
    std::vector<u32> shown;
    for (u32 t = 0; t < threads_.size(); ++t) {
      if (!threads_[t].calls.empty()) shown.push_back(t);
    }
    if (shown.empty() && !threads_.empty()) shown.push_back(0);
    std::ranges::stable_sort(shown, std::greater{},
                             [&](u32 t) { return threads_[t].calls.size(); });
    return build(window, shown, std::span(timers).first(std::min(timers.size(), most_timer_lanes)),
                 nullptr);
  }

  timeline_view close_up(const timer& t) const {
    interval hull = t.example.measured;
    for (const op_run& some : t.example.work) {
      for (u32 i = some.first; i < some.end; ++i) {
        const op_row& op = threads_[some.thread].ops[i];
        hull = {std::min({hull.start, op.start, threads_[some.thread].submitted(op)}),
                std::max(hull.end, op.end())};
      }
    }
    const nanos margin = hull.length() / 8 + 100ns;
    return build({hull.start - margin, hull.end + margin}, {t.example.thread}, {}, &t.example);
  }

 private:
  struct placed_op {
    const op_row* op;
    activity what;
  };
  using stream_key = std::tuple<u32, u32, u32>;  // process, device, stream

  std::map<stream_key, std::vector<placed_op>> streams_in(interval window,
                                                          const example_lap* lap) const {
    std::map<stream_key, std::vector<placed_op>> streams;
    for (u32 t = 0; t < threads_.size(); ++t) {
      const u32 process = threads_[t].info.process;
      if (lap != nullptr && process != threads_[lap->thread].info.process) continue;
      const std::vector<op_row>& ops = threads_[t].ops;
      std::vector<activity> verdicts(lap != nullptr ? ops.size() : 0, activity::unrelated);
      for (const op_run& some : lap != nullptr ? std::span(lap->work) : std::span<const op_run>()) {
        if (some.thread == t)
          std::fill(verdicts.begin() + some.first, verdicts.begin() + some.end,
                    some.covered ? activity::covered : activity::missed);
      }
      for (std::size_t i = 0; i < ops.size(); ++i) {
        const op_kind& kind = run_.kind(ops[i]);
        if (!kind.finished || ops[i].when().clipped(window).empty()) continue;
        const activity plain = kind.type == op_type::kernel ? activity::kernel : activity::transfer;
        streams[{process, kind.device, kind.stream}].push_back(
            {&ops[i], lap != nullptr ? verdicts[i] : plain});
      }
    }
    return streams;
  }

  std::string of_process(u32 process) const {
    const auto busy = std::ranges::count_if(
        run_.recorded.processes, [](auto& p) { return p.info.cuda == cuda_state::traced; });
    return busy > 1 ? text(", pid {}", run_.recorded.processes[process].info.pid) : "";
  }

  lane_view host_lane(u32 t, interval window, std::size_t most) const {
    const process_row& process = run_.info_of(threads_[t]);
    const bool is_main = threads_[t].info.tid == process.pid;
    lane_builder lane(window, most);
    // Neighbouring pieces of one category are drawn as one, named by the longest's call.
    host_timeline::piece joined{{}, category::host_code, nullptr};
    nanos longest{};
    const auto add_joined = [&] {
      if (!joined.when.empty())
        lane.add(joined.when, static_cast<activity>(joined.what),
                 joined.call != nullptr ? run_.kind(*joined.call).name : 0);
    };
    timelines_[t].walk(
        window.clipped(life_of(run_, threads_[t])), [&](const host_timeline::piece& piece) {
          if (joined.when.empty() || piece.what != joined.what) {
            add_joined();
            std::tie(joined, longest) = std::pair(piece, 0ns);
          }
          joined.when.end = piece.when.end;
          if (piece.when.length() > longest)
            std::tie(joined.call, longest) = std::pair(piece.call, piece.when.length());
        });
    add_joined();
    return lane.finish(is_main ? "main thread" + of_process(threads_[t].info.process)
                               : text("thread {}", threads_[t].info.tid),
                       true, [&](string_id name) { return run_.string(name); });
  }

  lane_view gpu_lane(u32 process, std::vector<placed_op>& ops, interval window,
                     std::size_t most) const {
    const auto start = [](const placed_op& one) { return one.op->start; };
    if (!std::ranges::is_sorted(ops, {}, start)) std::ranges::sort(ops, {}, start);
    lane_builder lane(window, most);
    for (const auto& [op, what] : ops) lane.add(op->when(), what, op->kind);
    return lane.finish(
        stream_name(run_.kind(*ops[0].op)) + of_process(process), false,
        [&](u32 kind) { return op_name(run_.recorded, run_.recorded.op_kinds[kind]); });
  }

  static lane_view timer_lane(const timer& t, interval window, std::size_t most) {
    lane_builder lane(window, most);
    for (const timer_lap& lap : t.laps) {
      if (!lap.measured.clipped(window).empty()) lane.add(lap.measured, activity::timer, 0);
    }
    return lane.finish("timer " + place_of(t), false, [&](u32) { return t.printed; });
  }

  timeline_view build(interval window, std::vector<u32> threads, std::span<const timer> timers,
                      const example_lap* lap) const {
    auto streams = streams_in(window, lap);
    std::vector<std::pair<nanos, stream_key>> busiest;
    for (const auto& [key, ops] : streams) {
      busiest.emplace_back(0ns, key);
      for (const auto& [op, what] : ops)
        busiest.back().first += what != activity::unrelated ? op->duration : 0ns;
    }
    std::ranges::sort(busiest, std::greater{});
    timeline_view view{window, {}, threads.size() + busiest.size()};
    threads.resize(std::min(threads.size(), most_threads));
    busiest.resize(std::min(busiest.size(), most_streams));
    view.lanes_left_out -= threads.size() + busiest.size();
    std::ranges::sort(threads);
    std::ranges::sort(busiest, {}, [](auto& one) { return one.second; });

    const std::size_t most =
        (lap != nullptr ? close_up_stretches : overview_stretches) /
        std::max<std::size_t>(threads.size() + busiest.size() + timers.size(), 1);
    for (const u32 t : threads) view.lanes.push_back(host_lane(t, window, most));
    for (const auto& [time, key] : busiest)
      view.lanes.push_back(gpu_lane(std::get<0>(key), streams[key], window, most));
    for (const timer& t : timers) view.lanes.push_back(timer_lane(t, window, most));
    return view;
  }

  const run_index& run_;
  const std::vector<thread_record>& threads_;
  const std::vector<host_timeline>& timelines_;
};

std::vector<kernel_durations> costliest_kernels(const run_index& run) {
  struct calls {
    nanos total{};
    const op_row* first = nullptr;
    std::vector<nanos> later;
  };
  std::map<string_id, calls> by_name;
  for (const thread_record& thread : run.recorded.threads) {
    for (const op_row& op : thread.ops) {
      if (run.kind(op).type != op_type::kernel || !run.kind(op).finished) continue;
      calls& of = by_name[run.kind(op).name];
      of.total += op.duration;
      const op_row* later = &op;
      if (of.first == nullptr || op.start < of.first->start) std::swap(later, of.first);
      if (later != nullptr) of.later.push_back(later->duration);
    }
  }
  std::multimap<nanos, string_id, std::greater<>> ranked;
  for (const auto& [name, of] : by_name) {
    if (of.later.size() + 1 >= fewest_calls) ranked.emplace(of.total, name);
  }
  std::vector<kernel_durations> kernels;
  for (const auto& [total, name] : ranked) {
    if (kernels.size() < most_kernels)
      kernels.push_back({readable_name(run.string(name)), std::move(by_name[name].later)});
  }
  return kernels;
}

}  // namespace

run_pictures picture_run(const run_index& run, const std::vector<host_timeline>& timelines,
                         const std::vector<timer>& timers) {
  const view_builder views(run, timelines);
  const interval whole{0ns, std::max(run.recorded.run.wall, 1ns)};
  run_pictures pictures{views.overview(whole, timers), {}, {}, costliest_kernels(run)};

  interval work{never, 0ns};
  for (const interval_set* busy : {&run.busy().kernels, &run.busy().copies}) {
    if (busy->parts().empty()) continue;
    work = {std::min(work.start, busy->parts().front().start),
            std::max(work.end, busy->parts().back().end)};
  }
  if (!work.empty() && ratio(work.length(), whole.length()) < 0.5) {
    const nanos margin = work.length() / 30 + 10us;
    pictures.gpu_part = views.overview({work.start - margin, work.end + margin}, timers);
  }
  for (const timer& t : std::span(timers).first(std::min(timers.size(), most_close_ups)))
    pictures.close_ups.push_back(views.close_up(t));
  return pictures;
}

}  // namespace kerntime
