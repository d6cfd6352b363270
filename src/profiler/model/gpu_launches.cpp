#include "model/gpu_launches.hpp"

#include <map>

#include "model/run_index.hpp"

namespace kerntime {
namespace {

// What a launch sets off on the GPU has ended when its stream moves on, or has been waited for.
class open_launches {
 public:
  open_launches(const run_index& run, const std::vector<nanos>& looped, gpu_launches& found)
      : run_(run), looped_(looped), found_(found) {}

  void follow(const thread_record& thread) {
    for (std::size_t i = 0; i < thread.calls.size(); ++i) {
      const call_row& call = thread.calls[i];
      if (run_.kind(call).status != 0) continue;
      is_submission(run_.role(call)) ? submit(call, thread.ops_of(i)) : order(call);
    }
    close_all(run_.info_of(thread).end);
  }

 private:
  struct open_launch {
    nanos since;
    bool has_parent = false;  // otherwise it is a graph, which may have a loop
  };

  void submit(const call_row& call, std::span<const op_row> ops) {
    const u32 named = run_.kind(call).stream;
    const u32 stream = named != 0 || ops.empty() ? named : run_.kind(ops[0]).stream;
    const auto parent =
        std::ranges::find_if(ops, [&](auto& op) { return run_.kind(op).has_launch_on_gpu(); });
    const bool may_loop = run_.role(call) == call_role::graph_launch && !looped_.empty();
    if (!may_loop && !ops.empty() && run_.kind(ops[0]).finished) close(stream, ops[0].start);
    if (parent == ops.end() && !may_loop) return;
    std::erase_if(event_streams_, [&](auto event) { return event.second == stream; });
    open_launch& open = open_.try_emplace(stream, open_launch{call.start}).first->second;
    if (parent == ops.end()) return;
    open.has_parent = true;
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
    const auto loop = std::ranges::lower_bound(looped_, open.mapped().since);
    if (open.mapped().has_parent || (loop != looped_.end() && *loop < moment))
      found_.stretches.push_back({open.mapped().since, moment});
  }

  void close_all(nanos moment) {
    while (!open_.empty()) close(open_.begin()->first, moment);
  }

  const run_index& run_;
  const std::vector<nanos>& looped_;
  gpu_launches& found_;
  std::map<u32, open_launch> open_;   // by stream
  std::map<u32, u32> event_streams_;  // for the events behind a stream's latest such launch
};

}  // namespace

gpu_launches find_gpu_launches(const run_index& run, const process_index& process) {
  gpu_launches found;
  if (std::ranges::none_of(run.recorded.op_kinds, &op_kind::has_launch_on_gpu)) return found;
  std::vector<nanos> looped;
  for (const u32 t : process.threads) {
    for (const op_row& op : run.recorded.threads[t].ops) {
      if (op.call != no_call || !run.kind(op).has_launch_on_gpu()) continue;
      if (looped.empty()) found.in_a_loop = &run.kind(op);
      looped.push_back(op.start);
    }
  }
  std::ranges::sort(looped);
  if (!looped.empty()) found.last_in_a_loop = looped.back();
  for (const u32 t : process.threads)
    open_launches(run, looped, found).follow(run.recorded.threads[t]);
  return found;
}

}  // namespace kerntime
