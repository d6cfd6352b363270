#include "model/gpu_launches.hpp"

#include <map>

namespace kerntime {
namespace {

// What a launch sets off on the GPU has ended when its stream moves on, or has been waited for.
class open_launches {
 public:
  open_launches(const run_facts& run, gpu_launches& found) : run_(run), found_(found) {}

  // `looped` has the starts, in order, of the work that graphs' loops launched in the span.
  void follow(const thread_rows& thread, interval span, std::span<const nanos> looped) {
    looped_ = looped;
    for (const std::size_t i : thread.calls_in(span)) {
      const call_row& call = thread.calls[i];
      if (run_.kind(call).status != 0) continue;
      is_submission(run_.role(call)) ? submit(call, thread.ops_of(i)) : order(call);
    }
    for (auto& [stream, open] : open_) open.launches_more |= has_looped({open.since, span.end});
    looped_ = {};
  }

  void close_all(nanos moment) {
    while (!open_.empty()) close(open_.begin()->first, moment);
  }

 private:
  struct open_launch {
    nanos since;
    bool launches_more = false;  // otherwise it is a graph, which may yet be seen to loop
  };

  bool has_looped(interval when) const {
    const auto loop = std::ranges::lower_bound(looped_, when.start);
    return loop != looped_.end() && *loop < when.end;
  }

  void submit(const call_row& call, std::span<const op_row> ops) {
    const u32 named = run_.kind(call).stream;
    const u32 stream = named != 0 || ops.empty() ? named : run_.kind(ops[0]).stream;
    const auto parent =
        std::ranges::find_if(ops, [&](auto& op) { return run_.kind(op).has_launch_on_gpu(); });
    const bool may_loop = run_.role(call) == call_role::graph_launch && found_.in_a_loop != nullptr;
    if (!may_loop && !ops.empty() && run_.kind(ops[0]).finished) close(stream, ops[0].start);
    if (parent == ops.end() && !may_loop) return;
    std::erase_if(event_streams_, [&](auto event) { return event.second == stream; });
    open_launch& open = open_.try_emplace(stream, open_launch{call.start}).first->second;
    if (parent == ops.end()) return;
    open.launches_more = true;
    if (found_.parent == nullptr) found_.parent = &run_.kind(*parent);
  }

  void order(const call_row& call) {
    const call_kind& kind = run_.kind(call);
    if (run_.role(call) == call_role::device_wait) {
      close_all(call.end());
    } else if (run_.role(call) == call_role::event_record) {
      event_streams_.erase(kind.event);
      if (open_.contains(kind.stream)) event_streams_[kind.event] = kind.stream;
    } else if (is_wait(run_.role(call))) {
      const auto event = event_streams_.find(kind.event);
      close(event != event_streams_.end() ? event->second : kind.stream, call.end());
    }
  }

  void close(u32 stream, nanos moment) {
    const auto open = open_.extract(stream);
    if (!open) return;
    const interval stretch{open.mapped().since, moment};
    if (!open.mapped().launches_more && !has_looped(stretch)) return;
    std::vector<interval>& all = found_.stretches;
    if (!all.empty() && all.back().contains(stretch.start)) {
      all.back() = all.back().hull(stretch);
    } else {
      all.push_back(stretch);
    }
  }

  const run_facts& run_;
  std::span<const nanos> looped_;
  gpu_launches& found_;
  std::map<u32, open_launch> open_;   // by stream
  std::map<u32, u32> event_streams_;  // for the events behind a stream's latest such launch
};

// The slice may also have some that belong to its neighbours.
std::vector<const op_row*> looped_work(const run_facts& run, const slice& rows,
                                       std::size_t process) {
  std::vector<const op_row*> looped;
  for (const u32 t : run.threads_of(process)) {
    for (const op_row& op : rows.threads[t].ops) {
      if (op.call == no_call && run.kind(op).has_launch_on_gpu()) looped.push_back(&op);
    }
  }
  return looped;
}

}  // namespace

std::vector<gpu_launches> find_gpu_launches(const run_facts& run, const slice_cursor& slices) {
  constexpr std::string_view task = "following launches on the GPU";
  std::vector<gpu_launches> found(run.recorded.processes.size());
  if (std::ranges::none_of(run.recorded.op_kinds, &op_kind::has_launch_on_gpu)) return found;
  slices.each(task, [&](const slice& rows) {
    for (std::size_t p = 0; p < found.size(); ++p) {
      for (const op_row* op : looped_work(run, rows, p)) {
        if (found[p].in_a_loop == nullptr) found[p].in_a_loop = &run.kind(*op);
        found[p].last_in_a_loop = std::max(found[p].last_in_a_loop, op->start);
      }
    }
  });

  std::vector<open_launches> open;
  open.reserve(run.recorded.threads.size());
  for (const thread_record& thread : run.recorded.threads)
    open.emplace_back(run, found[thread.info.process]);
  slices.each(task, [&](const slice& rows) {
    for (std::size_t p = 0; p < found.size(); ++p) {
      std::vector<nanos> looped;
      for (const op_row* op : looped_work(run, rows, p)) looped.push_back(op->start);
      std::ranges::sort(looped);
      for (const u32 t : run.threads_of(p)) open[t].follow(rows.threads[t], rows.span, looped);
    }
  });
  for (u32 t = 0; t < open.size(); ++t) open[t].close_all(run.info_of(t).end);
  return found;
}

}  // namespace kerntime
