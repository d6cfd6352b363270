#include "model/host_timeline.hpp"

namespace kerntime {
namespace {

// The runtime prepares a module before, and between, the driver calls that show it loading one.
constexpr nanos longest_unseen_loading = 500us;

// In rising order of precedence: MPI, what surrounds a load, each other span_type, and what was not
// recorded.
constexpr std::array overlay_categories{
    category::mpi,         category::module_load, category::cuda_startup, category::module_load,
    category::kernel_wait, category::recorder,    category::not_recorded};

}  // namespace

// Takes consecutive stretches, clips them to the window, and lays the overlays on top.
class host_timeline::emitter {
 public:
  emitter(interval window, std::span<const overlay> overlays, const sink& take)
      : rest_(window), overlays_(overlays), take_(take) {}

  void until(nanos end, category what) {
    end = std::min(end, rest_.end);
    while (rest_.start < end) {
      while (!overlays_.empty() && overlays_[0].when.end <= rest_.start)
        overlays_ = overlays_.subspan(1);
      const overlay next = overlays_.empty() ? overlay{{never, never}, what} : overlays_[0];
      const bool overlaid = next.when.start <= rest_.start;
      const nanos stop = std::min(end, overlaid ? next.when.end : next.when.start);
      take_({{rest_.start, stop}, overlaid ? next.what : what, call});
      rest_.start = stop;
    }
  }

  const call_row* call = nullptr;

 private:
  interval rest_;
  std::span<const overlay> overlays_;
  const sink& take_;
};

host_timeline::host_timeline(const slice_index& part, u32 thread)
    : part_(part),
      run_(part.run),
      thread_(part.rows.threads[thread]),
      info_(run_.info_of(thread)),
      process_(run_.processes[run_.process_of(thread)]),
      busy_(part.busy(run_.process_of(thread))) {
  flatten_overlays();
}

// Those that load something, and those that the runtime makes just after it has looked up a kernel.
std::set<std::size_t> host_timeline::first_launches() const {
  const auto& calls = thread_.calls;
  const auto launches = [&](std::size_t i) { return run_.role(calls[i]) == call_role::launch; };
  std::set<std::size_t> found;
  if (info_.launches_block) return found;
  for (const span_row& span : thread_.spans) {
    const std::size_t next =
        span.type == span_type::module_load ? first_from(calls, span.start) : 0;
    if (next > 0 && launches(next - 1) && span.start <= calls[next - 1].end())
      found.insert(next - 1);
  }
  for (std::size_t i = 1; i < calls.size(); ++i) {
    if (run_.role(calls[i - 1]) == call_role::module_load && launches(i) &&
        calls[i].start - calls[i - 1].end() < longest_unseen_loading &&
        calls[i].duration > longest_unseen_loading &&
        busy_.overlap(calls[i].when()) < calls[i].duration / 2)
      found.insert(i);
  }
  return found;
}

// A kernel's first launch is slow from the moment that the runtime takes over, until the launch
// proper.
std::vector<interval> host_timeline::around_loads() const {
  const auto& calls = thread_.calls;
  const auto& reads = run_.recorded.threads[thread_.number].reads;
  const auto loads = [&](std::size_t i) { return run_.role(calls[i]) == call_role::module_load; };
  std::vector<interval> loading;
  for (const std::size_t first : first_launches()) {
    const call_row& call = calls[first];
    loading.push_back({call.start, call.end() - 3 * process_.submission_cost});
    if (!run_.string(run_.kind(call).name).starts_with("cuda")) continue;
    for (std::size_t i = first; i > 0 && (loads(i - 1) || loads(i)); --i) {
      // A clock read shows that the program's own code was still running.
      const std::size_t read = first_from(reads, calls[i].start);
      const interval gap{std::max(calls[i - 1].end(), read > 0 ? reads[read - 1].start : 0ns),
                         calls[i].start};
      if (gap.length() >= longest_unseen_loading) break;
      loading.push_back(gap);
      if (!loads(i - 1)) break;
    }
  }
  return loading;
}

// CUPTI prepares each kernel that is loaded, and owns up to little of that time.
void host_timeline::add_cost_of_loading(std::vector<interval> loading, const interval_set& waits,
                                        std::vector<interval>& recorder) const {
  for (std::size_t i = 0; i < thread_.calls.size(); ++i) {
    const call_row& call = thread_.calls[i];
    if (run_.role(call) == call_role::module_load)
      loading.push_back({call.start + hidden_wait(i), call.end()});
  }
  const interval_set loads = interval_set(std::move(loading)).without(waits), owned(recorder);
  for (const interval load : loads.parts()) {
    nanos left = std::min(scaled(load.length(), tracing_costs::share_of_loading),
                          tracing_costs::largest_for_loading) -
                 owned.overlap(load);
    const auto near = owned.touching(load);
    const interval_set rest =
        interval_set({load}).without(interval_set({near.begin(), near.end()}));
    for (const interval part : rest.parts()) {
      if (left > 0ns) recorder.push_back({part.start, std::min(part.start + left, part.end)});
      left -= part.length();
    }
  }
}

void host_timeline::flatten_overlays() {
  std::array<std::vector<interval>, overlay_categories.size()> layers;
  const auto layer = [&](span_type type) -> auto& {
    return layers[type == span_type::mpi ? 0 : 2 + static_cast<std::size_t>(type)];
  };
  layers[1] = around_loads();
  for (const span_row& span : thread_.spans) {
    layer(span.type).push_back(span.when());
    // Loading a module may first wait for running kernels.
    if (span.type == span_type::module_load &&
        drained_at(span.when()) - span.start > span.duration / 2) {
      layer(span_type::queue_full).push_back({span.start, drained_at(span.when())});
    }
  }
  std::vector<interval> loading = layers[1];
  std::ranges::copy(layer(span_type::module_load), std::back_inserter(loading));
  add_cost_of_loading(std::move(loading), interval_set(layer(span_type::queue_full)),
                      layer(span_type::recorder));
  std::ranges::copy(run_.threads[thread_.number].unpacking, std::back_inserter(layers[1]));
  // A thread that has yet to call CUDA could not have done so before another had started it.
  const u32 process = run_.process_of(thread_.number);
  const nanos first_call = run_.threads[thread_.number].first_call;
  if (first_call != never && first_call >= part_.rows.span.start) {
    for (const u32 other : run_.threads_of(process)) {
      for (const interval startup : run_.threads[other].startups) {
        if (other != thread_.number)
          layer(span_type::startup).push_back(startup.clipped({0ns, first_call}));
      }
    }
  }
  const interval_set unrecorded = interval_set({info_.life()}).without(run_.windows_of(process));
  layers.back().assign(unrecorded.parts().begin(), unrecorded.parts().end());

  interval_set taken;
  for (std::size_t i = layers.size(); i-- > 0;) {
    const interval_set claimed = interval_set(std::move(layers[i])).without(taken);
    for (const interval part : claimed.parts()) overlays_.push_back({part, overlay_categories[i]});
    taken = taken.with(claimed);
  }
  std::ranges::sort(overlays_, {}, [](const overlay& o) { return o.when.start; });
}

std::span<const host_timeline::overlay> host_timeline::overlays_from(nanos moment) const {
  const auto is_over = [&](const overlay& one) { return one.when.end <= moment; };
  if ((last_overlay_ > 0 && !is_over(overlays_[last_overlay_ - 1])) ||
      (last_overlay_ < overlays_.size() && is_over(overlays_[last_overlay_])))
    last_overlay_ = static_cast<std::size_t>(std::ranges::partition_point(overlays_, is_over) -
                                             overlays_.begin());
  return std::span(overlays_).subspan(last_overlay_);
}

void host_timeline::walk(interval window, const sink& take) const {
  window = window.clipped(part_.rows.span);
  if (window.empty()) return;
  emitter out(window, overlays_from(window.start), take);
  const nanos exit_start = info_.exit_start;
  const auto between_calls = [&](nanos end) {
    out.call = nullptr;
    out.until(std::min(end, exit_start), category::host_code);
    out.until(end, category::exit);
  };
  const auto& calls = thread_.calls;
  for (std::size_t i = std::max<std::size_t>(first_from(calls, window.start), 1) - 1;
       i < calls.size() && calls[i].start < window.end; ++i) {
    between_calls(calls[i].start);
    out.call = &calls[i];
    describe_call(i, out);
  }
  between_calls(window.end);
}

ledger host_timeline::add_up(interval window) const {
  ledger sums;
  walk(window, [&](const piece& p) { sums[p.what] += p.when.length(); });
  return sums;
}

nanos host_timeline::tracing_cost(std::size_t index) const {
  const call_row& call = thread_.calls[index];
  // Untraced, a graph is launched in a few microseconds however large it is. While the GPU works,
  // though, the host would only have waited for it elsewhere.
  if (run_.role(call) == call_role::graph_launch) {
    const nanos pauses = lag_in_a_graph * std::ssize(busy_.kernels.touching(call.when()));
    const nanos idle =
        call.duration - busy_.overlap(call.when()) - pauses - run_.costs.graph_launch;
    const nanos most = 2 * run_.costs.for_node_on_host * std::ssize(thread_.ops_of(index));
    if (std::min(idle, most) > process_.submission_cost) return std::min(idle, most);
  }
  // A poll's cost only takes the place of other waiting.
  if (is_query(run_.role(call))) return 0ns;
  return std::min(run_.cost_of(run_.role(call), run_.process_of(thread_.number)),
                  call.duration / 2);
}

void host_timeline::describe_call(std::size_t index, emitter& out) const {
  const call_row& call = thread_.calls[index];
  if (run_.role(call) == call_role::graph_launch) return describe_graph_launch(index, out);
  out.until(call.start + tracing_cost(index), category::recorder);
  if (is_wait(run_.role(call))) return describe_wait(index, out);
  if (run_.role(call) == call_role::launch && info_.launches_block) {
    for (const op_row& op : thread_.ops_of(index)) {
      out.until(std::min(op.start, call.end()), category::launch);
      out.until(std::min(op.end(), call.end()), category::kernel_wait);
    }
  }
  out.until(call.start + hidden_wait(index), category::kernel_wait);
  out.until(call.end(), own_category(index));
}

// The recorder's share lies where the GPU is kept waiting.
void host_timeline::describe_graph_launch(std::size_t index, emitter& out) const {
  const call_row& call = thread_.calls[index];
  nanos left = tracing_cost(index), idle_from = call.start;
  const auto idle_until = [&](nanos moment) {
    const nanos taken = std::clamp(moment - idle_from, 0ns, left);
    if (taken == 0ns) return;
    out.until(idle_from, category::launch);
    out.until(idle_from + taken, category::recorder);
    left -= taken;
  };
  for (const interval busy : busy_.kernels.touching(call.when())) {
    idle_until(busy.start);
    idle_from = busy.end;
  }
  idle_from = std::min(idle_from, call.end() - left);
  idle_until(call.end());
  out.until(call.end(), category::launch);
}

void host_timeline::describe_wait(std::size_t index, emitter& out) const {
  const call_row& call = thread_.calls[index];
  const auto kernels = busy_.kernels.touching(call.when());
  const bool beside_both = !kernels.empty() && !busy_.copies.touching(call.when()).empty();
  const std::optional<work_ends> awaited =
      beside_both ? part_.awaited_by(thread_.number, call) : std::nullopt;
  if (awaited && awaited->all() > call.start) {
    // Work that the call is not ordered after may be running too, and gets none of its time.
    const nanos kernels_end = std::min(awaited->kernels, call.end());
    for (const interval copying : busy_.copies_alone.touching(
             {call.start, std::max(call.start, std::min(awaited->copies, kernels_end))})) {
      out.until(copying.start, category::kernel_wait);
      out.until(std::min({copying.end, awaited->copies, kernels_end}), category::copy);
    }
    out.until(kernels_end, category::kernel_wait);
    return out.until(call.end(),
                     awaited->copies > awaited->kernels ? category::copy : category::kernel_wait);
  }
  // One kernel that outlasts the whole wait is not what the wait was for.
  const bool beside_kernel = kernels.size() == 1 && kernels[0].start < call.start &&
                             kernels[0].end > call.end() + shortest_wait;
  const bool polling = run_.kind(call).status == status_not_ready;
  const auto copies =
      (beside_kernel && !polling ? busy_.copies : busy_.copies_alone).touching(call.when());
  const bool after_launch = index > 0 && is_launch(run_.role(thread_.calls[index - 1]));

  category rest = copies.empty() ? category::other_cuda : category::copy;
  const bool saw_kernel = !kernels.empty() && (copies.empty() || !beside_kernel || polling);
  if (saw_kernel ||
      (copies.empty() && (after_launch || !process_.gpu_unknown.touching(call.when()).empty()))) {
    rest = category::kernel_wait;
  }
  for (const interval copying : copies) {
    out.until(copying.start, rest);
    out.until(std::min(copying.end, call.end()), category::copy);
  }
  out.until(call.end(), rest);
}

category host_timeline::own_category(std::size_t index) const {
  switch (run_.role(thread_.calls[index])) {
    using enum call_role;
    case startup:
      return category::cuda_startup;
    case module_load:
      return category::module_load;
    case allocate:
    case release:
      return category::allocation;
    case launch:
    case graph_launch:
      return category::launch;
    case copy:
    case async_copy:
    case memset:
      return category::copy;
    case teardown:
      return thread_.calls[index].when() == run_.threads[thread_.number].last_call
                 ? category::exit
                 : category::other_cuda;
    default:
      return category::other_cuda;
  }
}

// When the last kernel ended inside the window, if none runs on past it; otherwise its start.
nanos host_timeline::drained_at(interval window) const {
  const auto kernels = busy_.kernels.touching(window);
  if (kernels.empty() || kernels.back().end > window.end + ordering_slack) return window.start;
  return std::min(kernels.back().end, window.end);
}

nanos host_timeline::hidden_wait(std::size_t index) const {
  const call_row& call = thread_.calls[index];
  const call_role role = run_.role(call);
  if (is_launch(role) || call.duration < shortest_wait) return 0ns;
  const auto ops = thread_.ops_of(index);
  if (is_copy(role) && !ops.empty()) {
    const bool blocks =
        role == call_role::copy || run_.kind(ops[0]).memory == host_memory::pageable;
    if (!blocks || ops[0].start > call.end() + shortest_wait) return 0ns;
    const interval before_copy{call.start, std::min(ops[0].start, call.end())};
    auto kernels = busy_.kernels.touching(before_copy);
    if (!kernels.empty() && kernels.back().end > before_copy.end + shortest_wait)
      kernels = kernels.first(kernels.size() - 1);
    if (kernels.empty()) return 0ns;
    const nanos awaited_end =
        part_.awaited_by(thread_.number, call).value_or(work_ends{never, never}).kernels;
    return std::max(std::min({kernels.back().end, call.end(), awaited_end}) - call.start, 0ns);
  }
  const nanos waited = drained_at(call.when()) - call.start;
  const bool known_to_wait = usually_drains_device(role) || role == call_role::copy;
  return known_to_wait || waited > call.duration / 2 ? waited : 0ns;
}

nanos host_timeline::own_cost(std::size_t index) const {
  const call_row& call = thread_.calls[index];
  interval own{call.start + tracing_cost(index), call.end()};
  nanos cost = own.length();
  for (const overlay& over : overlays_from(own.start)) {
    if (over.when.start >= own.end) break;
    cost -= over.when.clipped(own).length();
  }
  if (info_.launches_block) {
    for (const op_row& op : thread_.ops_of(index)) cost -= op.when().clipped(own).length();
  }
  return std::max(cost, 0ns);
}

}  // namespace kerntime
