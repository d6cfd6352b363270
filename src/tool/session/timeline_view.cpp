#include "session/timeline_view.hpp"

#include <map>
#include <random>

#include "base/format.hpp"
#include "cuda/kernel_names.hpp"

namespace kerntime {
namespace {

// These bound the size of a page.
constexpr std::size_t overview_stretches = 2400, close_up_stretches = 200;
constexpr std::size_t most_threads = 6, most_streams = 10, most_timer_lanes = 4;
constexpr std::size_t most_close_ups = 12, most_kernels = 6, fewest_calls = 10;
constexpr u64 most_durations = 100'000;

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

// Neighbouring pieces of one category are drawn as one, named by the longest's call.
class host_lane {
 public:
  host_lane(interval window, std::size_t most) : lane_(window, most) {}

  void add(const host_timeline::piece& piece, string_id call) {
    if (joined_.empty() || piece.what != what_) {
      add_joined();
      std::tie(joined_, what_, longest_) = std::tuple(piece.when, piece.what, 0ns);
    }
    joined_.end = piece.when.end;
    if (piece.when.length() > longest_)
      std::tie(call_, longest_) = std::pair(call, piece.when.length());
  }

  lane_view finish(std::string name, const run_facts& run) {
    add_joined();
    return lane_.finish(std::move(name), true, [&](string_id id) { return run.string(id); });
  }

 private:
  void add_joined() {
    if (!joined_.empty()) lane_.add(joined_, static_cast<activity>(what_), call_);
  }

  lane_builder lane_;
  interval joined_;
  category what_ = category::host_code;
  nanos longest_{};
  string_id call_ = 0;
};

// Takes two passes: one to choose its lanes, and one to draw them.
class view_builder {
 public:
  // `lap` is null for an overview.
  view_builder(const run_index& run, interval window, std::vector<u32> threads,
               std::span<const timer> timers, const example_lap* lap)
      : run_(run), window_(window), threads_(std::move(threads)), timers_(timers), lap_(lap) {}

  void weigh_streams(const slice& rows) {
    each_op(rows, [&](stream_key key, const op_row& op, activity what) {
      work_[key] += what != activity::unrelated ? op.duration : 0ns;
    });
  }

  void choose_lanes() {
    std::vector<std::pair<nanos, stream_key>> busiest;
    for (const auto& [key, time] : work_) busiest.emplace_back(time, key);
    std::ranges::sort(busiest, std::greater{});
    lanes_left_out_ = threads_.size() + busiest.size();
    threads_.resize(std::min(threads_.size(), most_threads));
    busiest.resize(std::min(busiest.size(), most_streams));
    lanes_left_out_ -= threads_.size() + busiest.size();
    most_ = (lap_ != nullptr ? close_up_stretches : overview_stretches) /
            std::max<std::size_t>(threads_.size() + busiest.size() + timers_.size(), 1);
    for (const u32 t : threads_) hosts_.try_emplace(t, window_, most_);
    for (const auto& [time, key] : busiest) streams_.try_emplace(key, window_, most_);
  }

  void draw(const slice_index& part) {
    for (auto& [t, lane] : hosts_) {
      const interval when = window_.clipped(life_of(run_, t)).clipped(part.rows.span);
      if (when.empty()) continue;
      part.timeline(t).walk(when, [&, to = &lane](const host_timeline::piece& piece) {
        to->add(piece, piece.call != nullptr ? run_.kind(*piece.call).name : 0);
      });
    }
    std::map<stream_key, std::vector<std::pair<const op_row*, activity>>> placed;
    each_op(part.rows, [&](stream_key key, const op_row& op, activity what) {
      if (streams_.contains(key)) placed[key].emplace_back(&op, what);
    });
    for (auto& [key, ops] : placed) {
      const auto start = [](const auto& one) { return one.first->start; };
      if (!std::ranges::is_sorted(ops, {}, start)) std::ranges::sort(ops, {}, start);
      lane_builder& lane = streams_.at(key);
      for (const auto& [op, what] : ops) lane.add(op->when(), what, op->kind);
    }
  }

  timeline_view finish() {
    timeline_view view{window_, {}, lanes_left_out_};
    for (auto& [t, lane] : hosts_) {
      const u32 tid = run_.recorded.threads[t].info.tid;
      view.lanes.push_back(lane.finish(tid == run_.info_of(t).pid
                                           ? "main thread" + of_process(run_.process_of(t))
                                           : text("thread {}", tid),
                                       run_));
    }
    for (auto& [key, lane] : streams_) {
      const auto [process, device, stream] = key;
      view.lanes.push_back(lane.finish(
          stream_name(device, stream) + of_process(process), false,
          [&](u32 kind) { return op_name(run_.recorded, run_.recorded.op_kinds[kind]); }));
    }
    for (const timer& t : timers_) view.lanes.push_back(timer_lane(t));
    return view;
  }

 private:
  using stream_key = std::tuple<u32, u32, u32>;  // process, device, stream

  // Those in the window that start in the slice's span, so that each comes once, and in order.
  void each_op(const slice& rows, auto visit) const {
    if (rows.span.start >= window_.end) return;
    for (const thread_rows& thread : rows.threads) {
      const u32 process = run_.process_of(thread.number);
      if (lap_ != nullptr && process != run_.process_of(lap_->thread)) continue;
      for (const op_row& op : thread.ops) {
        const op_kind& kind = run_.kind(op);
        if (kind.finished && rows.span.contains(op.start) && !op.when().clipped(window_).empty())
          visit(stream_key{process, kind.device, kind.stream}, op, activity_of(thread, op));
      }
    }
  }

  activity activity_of(const thread_rows& thread, const op_row& op) const {
    if (lap_ == nullptr)
      return run_.kind(op).type == op_type::kernel ? activity::kernel : activity::transfer;
    const auto run = std::ranges::find_if(lap_->work, [&](const op_run& some) {
      return some.thread == thread.number && some.submitted.contains(thread.submitted(op));
    });
    if (run == lap_->work.end()) return activity::unrelated;
    return run->covered ? activity::covered : activity::missed;
  }

  std::string of_process(u32 process) const {
    const auto busy = std::ranges::count_if(
        run_.recorded.processes, [](auto& p) { return p.info.cuda == cuda_state::traced; });
    return busy > 1 ? text(", pid {}", run_.recorded.processes[process].info.pid) : "";
  }

  lane_view timer_lane(const timer& t) const {
    lane_builder lane(window_, most_);
    for (const timer_lap& lap : t.laps) {
      if (!lap.measured.clipped(window_).empty()) lane.add(lap.measured, activity::timer, 0);
    }
    return lane.finish("timer " + place_of(t), false, [&](u32) { return t.printed; });
  }

  const run_index& run_;
  interval window_;
  std::vector<u32> threads_;  // the most important first
  std::span<const timer> timers_;
  const example_lap* lap_;
  std::map<stream_key, nanos> work_;
  std::size_t most_ = 0;  // stretches in a lane
  std::size_t lanes_left_out_ = 0;
  std::map<u32, host_lane> hosts_;
  std::map<stream_key, lane_builder> streams_;
};

view_builder overview(const run_index& run, interval window, const std::vector<timer>& timers) {
  std::vector<u32> shown;
  for (u32 t = 0; t < run.threads.size(); ++t) {
    if (run.threads[t].calls > 0) shown.push_back(t);
  }
  if (shown.empty() && !run.threads.empty()) shown.push_back(0);
  std::ranges::stable_sort(shown, std::greater{}, [&](u32 t) { return run.threads[t].calls; });
  return {run, window, shown, std::span(timers).first(std::min(timers.size(), most_timer_lanes)),
          nullptr};
}

view_builder close_up(const run_index& run, const example_lap& lap) {
  const interval hull = lap.measured.hull(lap.work_hull);
  const nanos margin = hull.length() / 8 + 100ns;
  return {run, {hull.start - margin, hull.end + margin}, {lap.thread}, {}, &lap};
}

lane_view critical_lane(const step_replay& step) {
  constexpr std::array activities{static_cast<activity>(category::host_code), activity::kernel,
                                  activity::transfer};
  lane_builder lane(step.typical, 4 * close_up_stretches);
  for (const critical_part& part : step.typical_path)
    lane.add(part.recorded, activities[static_cast<std::size_t>(part.what)], 0);
  return lane.finish("critical path", true, [](u32) { return ""; });
}

// The costliest kernels that ran often. Past a point, it takes an even share of their launches.
class duration_sampler {
 public:
  duration_sampler(const run_index& run, const std::vector<kernel_summary>& costliest_first)
      : run_(run) {
    for (const kernel_summary& kernel : costliest_first) {
      if (kernel.count < fewest_calls || kernels.size() == most_kernels) continue;
      by_name_[kernel.name_id] = {kernels.size(), kernel.first};
      kernels.push_back(
          {readable_name(run.string(kernel.name_id)), {}, kernel.count / most_durations + 1});
    }
  }

  void add(const slice& rows) {
    for (const thread_rows& thread : rows.threads) {
      for (const op_row& op : thread.submitted_in(rows.span)) {
        const op_kind& kind = run_.kind(op);
        const auto found = by_name_.find(kind.name);
        if (kind.type != op_type::kernel || !kind.finished || found == by_name_.end()) continue;
        sampled& of = found->second;
        if (op.duration == of.first) {
          of.first = never;
        } else if (random_() % kernels[of.number].one_in ==
                   0) {  // every nth could follow a pattern
          kernels[of.number].durations.push_back(op.duration);
        }
      }
    }
  }

  std::vector<kernel_durations> kernels;

 private:
  struct sampled {
    std::size_t number;
    nanos first;
  };

  const run_index& run_;
  std::map<string_id, sampled> by_name_;
  std::minstd_rand random_;  // NOLINT(cert-*): the same file must give the same page
};

}  // namespace

run_pictures picture_run(const run_index& run, const run_tables& tables,
                         const std::vector<timer>& timers, const std::vector<loop_summary>& loops) {
  const interval whole{0ns, std::max(run.recorded.run.wall, 1ns)};
  std::vector<view_builder> views{overview(run, whole, timers)};
  const interval work = tables.time.gpu.first_to_last_work;
  const bool has_gpu_part = !work.empty() && ratio(work.length(), whole.length()) < 0.5;
  if (has_gpu_part) {
    const nanos margin = work.length() / 30 + 10us;
    views.push_back(overview(run, {work.start - margin, work.end + margin}, timers));
  }
  for (const timer& t : std::span(timers).first(std::min(timers.size(), most_close_ups)))
    views.push_back(close_up(run, t.example));
  const step_replay* step =
      !loops.empty() && loops[0].found.mark && loops[0].replayed ? &*loops[0].replayed : nullptr;
  if (step != nullptr && step->typical.empty()) step = nullptr;
  if (step != nullptr) {
    std::vector<u32> threads = loops[0].found.helpers;
    threads.insert(threads.begin(), loops[0].found.thread);
    views.emplace_back(run, step->typical, threads, std::span<const timer>(), nullptr);
  }

  duration_sampler durations(run, tables.kernels);
  run.slices.each("choosing what to draw", [&](const slice& rows) {
    durations.add(rows);
    for (view_builder& view : views) view.weigh_streams(rows);
  });
  for (view_builder& view : views) view.choose_lanes();
  each_slice(run, "drawing", {[&](const slice_index& part) {
               for (view_builder& view : views) view.draw(part);
             }});

  run_pictures pictures{views[0].finish(), {}, {}, std::move(durations.kernels), {}, {}};
  if (step != nullptr) {
    pictures.typical_step = views.back().finish();
    pictures.typical_step->lanes.push_back(critical_lane(*step));
    views.pop_back();
  }
  for (const source_row& row : run.recorded.sources)
    pictures.source[{run.string(row.file), row.line}] = run.string(row.code);
  if (has_gpu_part) pictures.gpu_part = views[1].finish();
  for (view_builder& view : std::span(views).subspan(has_gpu_part ? 2 : 1))
    pictures.close_ups.push_back(view.finish());
  return pictures;
}

}  // namespace kerntime
