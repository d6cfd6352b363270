#include "scopes/registry.hpp"

#include <algorithm>

#include "scopes/ticks.hpp"

namespace kerntime::detail {
namespace {

// A pair of events reads 2 to 7 µs more than the work between them.
constexpr duration near_event_overhead = std::chrono::microseconds(20);

std::atomic<std::uint64_t> last_registry_id{0};

struct membership {
  std::uint64_t registry;
  std::weak_ptr<thread_scopes> scopes;
};

struct memberships {
  std::vector<membership> all;

  ~memberships() {
    for (const membership& one : all) {
      if (const auto scopes = one.scopes.lock()) scopes->in_use = false;
    }
  }
};

// The threads' trees, laid over each other by name.
struct merged_node {
  scope_summary figures;
  std::vector<const histogram*> host, gpu;
  std::vector<merged_node> children;

  merged_node& at(const scope_node& node) {
    if (node.parent == nullptr) return *this;
    auto& siblings = at(*node.parent).children;
    const auto found = std::ranges::find_if(
        siblings, [&](auto& other) { return other.figures.name == node.name; });
    if (found != siblings.end()) return *found;
    siblings.emplace_back().figures.name = node.name;
    return siblings.back();
  }
};

struct covered_time {
  duration host{}, gpu{};
  bool whole = true;  // no GPU sample below is missing
};

covered_time flatten(const merged_node& node, int depth, double tick_ns,
                     std::vector<scope_summary>& into) {
  const std::size_t index = into.size();
  into.push_back(node.figures);
  covered_time below;
  for (const merged_node& child : node.children) {
    const covered_time one = flatten(child, depth + 1, tick_ns, into);
    below = {below.host + one.host, below.gpu + one.gpu, below.whole && one.whole};
  }
  scope_summary& own = into[index];
  own.depth = depth;
  own.host = histogram::summarise(node.host);
  for (duration* time : {&own.host.total, &own.host.median, &own.host.p99}) *time *= tick_ns;
  own.gpu = histogram::summarise(node.gpu);
  own.near_overhead = own.gpu.count > 0 && own.gpu.median < near_event_overhead;
  const bool whole = below.whole && own.dropped + own.captured + own.in_flight == 0;
  if (!node.children.empty()) own.host_uncovered = own.host.total - below.host;
  own.gpu_uncovered_known = !node.children.empty() && own.gpu.count > 0 && whole;
  if (own.gpu_uncovered_known) own.gpu_uncovered = own.gpu.total - below.gpu;
  return {own.host.total, own.gpu.count > 0 ? own.gpu.total : below.gpu, whole};
}

}  // namespace

scope_registry::scope_registry(std::size_t limit, event_source* source)
    : most_in_flight(limit), id_(++last_registry_id), events_(source) {
  read_ticks();  // its first call is slow
}

scope_registry::~scope_registry() {
  for (const auto& thread : threads_) thread->destroy_events();
}

thread_scopes& scope_registry::adopt_thread() {
  static thread_local memberships joined;
  std::erase_if(joined.all, [](const membership& one) { return one.scopes.expired(); });
  if (const auto known = std::ranges::find(joined.all, id_, &membership::registry);
      known != joined.all.end())
    return *known->scopes.lock();

  const std::lock_guard held(lock_);
  auto vacant =
      std::ranges::find_if(threads_, [](auto& thread) { return !thread->in_use.exchange(true); });
  if (vacant == threads_.end())
    vacant = threads_.insert(vacant, std::make_shared<thread_scopes>(*this));
  joined.all.push_back({id_, *vacant});
  return **vacant;
}

timer_summary scope_registry::summarise(bool wait) {
  std::unique_lock held(lock_);
  const auto threads = threads_;
  held.unlock();

  merged_node root;
  for (const auto& thread : threads) {
    thread->collect(wait);
    const std::lock_guard steady(thread->lock_);
    for (const scope_node& node : thread->nodes_) {
      merged_node& merged = root.at(node);
      merged.host.push_back(&node.host);
      if (node.gpu) merged.gpu.push_back(node.gpu.get());
      merged.figures.dropped += node.dropped;
      merged.figures.captured += node.captured;
    }
    for (const thread_scopes::sample& sample : thread->in_flight_)
      ++root.at(*sample.node).figures.in_flight;
  }
  timer_summary summary;
  const double tick_ns = nanoseconds_per_tick();
  for (const merged_node& top : root.children) flatten(top, 0, tick_ns, summary.scopes);
  return summary;
}

}  // namespace kerntime::detail
