// The Trace Event format, as Perfetto reads it. Slices on one track must nest, so whatever overlaps
// otherwise goes to a further track of the same name.

#include <map>

#include "base/format.hpp"
#include "base/json_text.hpp"
#include "base/strings.hpp"
#include "report/run/run_forms.hpp"
#include "report/run/step_sections.hpp"

namespace kerntime {
namespace {

// Past this many, overlapping slices share the last track, and the viewer may drop some.
constexpr std::size_t most_lanes = 256;

std::string literal(const std::string& raw) { return json_text(raw, -1); }

// Written out in full, since a double would round the nanoseconds of a long run.
std::string microseconds(nanos time) {
  time = std::max(time, 0ns);
  return text("{}.{:03}", time / 1us, (time % 1us).count());
}

class trace_writer {
 public:
  explicit trace_writer(const text_sink& write) : write_(write) {}

  void event(const std::string& fields) {
    write_(text("{}{{{}}}", std::exchange(separator_, ",\n"), fields));
  }

  // Each process and track gets its own number, since real ids can repeat after an exec.
  void begin_process(const std::string& name) {
    pid_ = ++last_id_;
    event(text(R"("ph":"M","name":"process_name","pid":{},"args":{{"name":{}}})", pid_,
               literal(name)));
  }

  // Gives the fields that put an event on the new track. Perfetto shows its number after its name,
  // so the name is bracketed.
  std::string add_track(const std::string& name) {
    std::string place = text(R"("pid":{},"tid":{})", pid_, ++last_id_);
    event(text(R"("ph":"M","name":"thread_name",{},"args":{{"name":{}}})", place,
               literal("[" + name + "]")));
    return place;
  }

  // `name` and `arguments` are JSON already.
  void slice(const std::string& place, const char* kind, const std::string& name, interval when,
             const std::string& arguments = "{}") {
    event(text(R"("ph":"X","cat":"{}","name":{},{},"ts":{},"dur":{},"args":{})", kind, name, place,
               microseconds(when.start), microseconds(when.length()), arguments));
  }

  void arrow(const std::string& from, nanos left, const std::string& to, nanos arrived) {
    const std::string shared = text(R"("cat":"launch","name":"launch","id":{})", ++arrows_);
    event(text(R"("ph":"s",{},{},"ts":{})", shared, from, microseconds(left)));
    event(text(R"("ph":"f","bp":"e",{},{},"ts":{})", shared, to, microseconds(arrived)));
  }

 private:
  const text_sink& write_;
  const char* separator_ = "";
  u64 last_id_ = 0, pid_ = 0, arrows_ = 0;
};

// Takes slices in order of start, the longer first.
class track {
 public:
  track(trace_writer& out, std::string name, bool may_nest)
      : out_(out), name_(std::move(name)), may_nest_(may_nest) {}

  const std::string& place_for(interval when) {
    for (lane& one : lanes_) {
      while (!one.open_until.empty() && one.open_until.back() <= when.start)
        one.open_until.pop_back();
      if (one.open_until.empty() || (may_nest_ && when.end <= one.open_until.back())) {
        one.open_until.push_back(when.end);
        return one.place;
      }
    }
    if (lanes_.size() < most_lanes)
      lanes_.push_back({out_.add_track(lanes_.empty() ? name_ : name_ + " (overlap)"), {when.end}});
    return lanes_.back().place;
  }

 private:
  struct lane {
    std::string place;
    std::vector<nanos> open_until;
  };

  trace_writer& out_;
  std::string name_;
  bool may_nest_;
  std::vector<lane> lanes_;
};

struct open_step {
  u64 number = 0;
  nanos start{};
};

class process_writer {
 public:
  process_writer(trace_writer& out, const recording& recorded, const user_lines& lines)
      : out_(out), recorded_(recorded), lines_(lines) {}

  void add_thread(const thread_rows& thread, interval span) {
    const std::string name = text("thread {}", recorded_.threads[thread.number].info.tid);
    for (const call_row& call : starting_in(thread.calls, span)) {
      const call_kind& kind = recorded_.call_kinds[call.kind];
      out_.slice(call_track(thread.number, name), "cuda", string(kind.name), call.when(),
                 arguments_of(call.kind));
    }
    add_nested(name + ": NVTX", "nvtx", starting_in(thread.ranges, span),
               [&](const range_row& range) { return string(range.name); });
    add_nested(name + ": other", "host", starting_in(thread.spans, span), [](const span_row& row) {
      static constexpr std::array words{"CUDA start-up", "loading kernels", "launch queue full",
                                        "recorder", "MPI"};
      return literal(words[static_cast<std::size_t>(row.type)]);
    });
    for (const op_row& op : thread.ops) {
      const op_kind& kind = recorded_.op_kinds[op.kind];
      if (kind.finished && span.contains(op.start))
        streams_[{kind.device, kind.stream}].emplace_back(&op, &thread);
    }
  }

  // Each runs to the next one's start. The last has no such end, so it gets the median's length.
  void add_steps(const loop_summary& steps, const std::vector<nanos>& starts, open_step& open) {
    track& lane = track_named("steps", false);
    const auto add = [&](interval when) {
      out_.slice(lane.place_for(when), "step", text(R"("step {}")", open.number), when,
                 text(R"({{"warm_up":{}}})", open.number <= steps.found.warm_up));
    };
    for (const nanos start : starts) {
      if (open.number > 0) add({open.start, start});
      open = {open.number + 1, start};
      if (open.number == steps.found.count) add({start, start + steps.median});
    }
  }

  void add_timer(const timer& t) {
    track laps(out_, "timer " + place_of(t), false);
    const std::string name = literal(t.printed.empty() ? place_of(t) : t.printed);
    const std::string verdict = literal(verdict_of(t));
    for (const timer_lap& lap : t.laps) {
      out_.slice(laps.place_for(lap.measured), "timer", name, lap.measured,
                 text(R"({{"verdict":{},"reading_ns":{},"missed_ns":{}}})", verdict,
                      lap.reading.count(), lap.missed.count()));
    }
  }

  // Call it after each slice's threads.
  void add_gpu_work(std::span<const migration_row> migrations) {
    for (auto& [key, ops] : std::exchange(streams_, {})) {
      std::ranges::stable_sort(ops, {}, [](auto& one) { return one.first->start; });
      track& stream = track_named(stream_name(key.first, key.second), false);
      for (const auto& [op, thread] : ops) {
        const std::string& place = stream.place_for(op->when());
        const auto& [name, arguments] = described(op->kind);
        out_.slice(place, name_of(recorded_.op_kinds[op->kind].type), name, op->when(), arguments);
        if (op->call != no_call && call_tracks_.contains(thread->number))
          out_.arrow(call_tracks_[thread->number], thread->submitted(*op), place, op->start);
      }
    }
    add_nested("managed memory", "migration", migrations,
               [](const migration_row& row) { return literal(migration_name(row.type)); });
  }

 private:
  const std::string& call_track(u32 thread, const std::string& name) {
    const auto [known, is_new] = call_tracks_.try_emplace(thread);
    if (is_new) known->second = out_.add_track(name);
    return known->second;
  }

  track& track_named(const std::string& name, bool may_nest) {
    return tracks_.try_emplace(name, out_, name, may_nest).first->second;
  }

  template <class Row>
  void add_nested(const std::string& name, const char* kind, std::span<const Row> some,
                  auto name_for) {
    std::vector<Row> rows(some.begin(), some.end());
    std::ranges::stable_sort(rows, {},
                             [](const Row& row) { return std::pair(row.start, -row.duration); });
    track& lanes = track_named(name, true);
    for (const Row& row : rows)
      out_.slice(lanes.place_for(row.when()), kind, name_for(row), row.when());
  }

  const std::string& arguments_of(u32 call_kind) {
    const auto [entry, added] = call_kinds_.try_emplace(call_kind);
    if (!added) return entry->second;
    const auto& kind = recorded_.call_kinds[call_kind];
    const user_line& line = lines_.at(lines_.path_of(kind.stack));
    json all = json::object();
    if (kind.status != 0) all["status"] = kind.status;
    if (!line_name(line).empty()) all["line"] = line_name(line);
    if (!line.code.empty()) all["code"] = trimmed(line.code);
    return entry->second = json_text(all, -1);
  }

  const std::string& string(string_id id) {
    const auto [entry, added] = strings_.try_emplace(id);
    if (added) entry->second = literal(recorded_.strings[id]);
    return entry->second;
  }

  const std::pair<std::string, std::string>& described(u32 number) {
    const auto [entry, added] = op_kinds_.try_emplace(number);
    if (!added) return entry->second;
    const op_kind& k = recorded_.op_kinds[number];
    return entry->second = {literal(op_name(recorded_, k)),
                            k.type == op_type::kernel
                                ? text(R"({{"grid":[{},{},{}],"block":[{},{},{}]}})", k.grid_x,
                                       k.grid_y, k.grid_z, k.block_x, k.block_y, k.block_z)
                                : text(R"({{"bytes":{}}})", k.bytes)};
  }

  trace_writer& out_;
  const recording& recorded_;
  const user_lines& lines_;
  std::map<u32, std::string> call_kinds_;
  std::map<u32, std::string> call_tracks_;
  std::map<std::pair<u32, u32>, std::vector<std::pair<const op_row*, const thread_rows*>>> streams_;
  std::map<std::string, track> tracks_;
  std::map<string_id, std::string> strings_;
  std::map<u32, std::pair<std::string, std::string>> op_kinds_;
};

}  // namespace

void render_perfetto(const stored_run& stored, const summary& run, const text_sink& write) {
  const json about{{"command", joined(run.command, " ")},
                   {"notices", json_list(run.notices, [](auto& n) { return n.message; })}};
  write(text("{{\"displayTimeUnit\":\"ns\",\"otherData\":{},\"traceEvents\":[\n",
             json_text(about, -1)));
  const recording& recorded = stored.recorded();
  const run_facts facts(recorded);
  const slice_cursor slices(stored);
  const user_lines lines(recorded);
  trace_writer out(write);
  for (u32 p = 0; p < recorded.processes.size(); ++p) {
    const process_row& info = recorded.processes[p].info;
    const std::string program(file_name(recorded.strings[info.program]));
    out.begin_process(text("{} (pid {})", program, info.pid));
    out.slice(out.add_track("process"), "host", literal(program), info.life());
    process_writer process(out, recorded, lines);
    std::vector<std::tuple<const loop_summary*, step_starts, open_step>> loops;
    for (const loop_summary& steps : run.loops) {
      if (facts.process_of(steps.found.thread) == p)
        loops.emplace_back(&steps, step_starts(facts, lines, steps.found), open_step());
    }
    bool is_first = true;
    slices.each({info.start, info.end + 1ns}, [&](const slice& rows) {
      for (const u32 t : facts.threads_of(p)) process.add_thread(rows.threads[t], rows.span);
      for (const timer& t :
           std::exchange(is_first, false) ? run.timers : std::span<const timer>()) {
        if (facts.process_of(t.example.thread) == p) process.add_timer(t);
      }
      for (auto& [steps, starts, open] : loops) process.add_steps(*steps, starts.in(rows), open);
      process.add_gpu_work(starting_in(rows.migrations[p], rows.span));
    });
  }
  write("\n]}\n");
}

}  // namespace kerntime
