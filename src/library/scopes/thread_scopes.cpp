#include <algorithm>

#include "scopes/registry.hpp"

namespace kerntime::detail {
namespace {

constexpr std::size_t most_names = 1024;
// Scopes collect each other as they go, a few at a time, so that none of them takes long.
constexpr unsigned starts_between_collections = 8;
constexpr std::size_t collected_at_a_time = 12;

}  // namespace

scope_node& thread_scopes::enter_new(std::string_view name) {
  if (current_ == overflow_) {
    ++overflow_->reentered;
    return *overflow_;
  }
  const std::lock_guard held(lock_);
  if (nodes_.size() < most_names) {
    scope_node& node = nodes_.emplace_back(name, current_, *this);
    current_->children.push_back(&node);
    return *(current_ = &node);
  }
  if (overflow_ == nullptr)
    overflow_ = &nodes_.emplace_back("(names past the limit)", &root_, *this);
  ++overflow_->reentered;
  return *overflow_;
}

event_pair* thread_scopes::take_events(event_source& source, event_pair wanted) {
  event_pair* recycled = nullptr;
  {
    const std::lock_guard held(lock_);
    auto found = std::find_if(free_events_.rbegin(), free_events_.rend(),
                              [&](auto* e) { return e->context_id == wanted.context_id; });
    const bool suits = found != free_events_.rend();
    const bool is_full = all_events_.size() >= registry_.most_in_flight;
    if (!suits && is_full && free_events_.empty()) return nullptr;
    if (suits || is_full) {
      std::iter_swap(suits ? found : free_events_.rbegin(), free_events_.rbegin());
      recycled = free_events_.back();
      free_events_.pop_back();
      if (suits) return recycled;
    }
  }
  const bool made = source.create(wanted);
  if (made && recycled != nullptr) source.destroy(*recycled);  // it was another context's
  const std::lock_guard held(lock_);
  if (!made && recycled != nullptr) free_events_.push_back(recycled);
  if (!made) return nullptr;
  return recycled != nullptr ? &(*recycled = wanted) : &all_events_.emplace_back(wanted);
}

void thread_scopes::give_up(scope_node& node, event_pair* events, bool captured) {
  const std::lock_guard held(lock_);
  ++(captured ? node.captured : node.dropped);
  if (events != nullptr) free_events_.push_back(events);
}

event_pair* thread_scopes::start_events(scope_node& node, CUstream_st* stream) {
  using enum event_source::stream_state;
  event_source* source = registry_.events();
  event_pair wanted;
  const auto state = source != nullptr ? source->inspect(stream, wanted) : unusable;
  if (state == usable && starts_until_collecting_-- == 0) {
    starts_until_collecting_ = starts_between_collections - 1;
    collect(false, collected_at_a_time);
  }
  event_pair* events = state == usable ? take_events(*source, wanted) : nullptr;
  if (events != nullptr && source->record(*events, events->start, stream)) return events;
  give_up(node, events, state == capturing);
  return nullptr;
}

void thread_scopes::stop_events(scope_node& node, event_pair* events, CUstream_st* stream) {
  event_source& source = *registry_.events();
  const bool captured = source.is_capturing(stream);
  if (captured || !source.record(*events, events->stop, stream))
    return give_up(node, events, captured);
  const std::lock_guard held(lock_);
  in_flight_.push_back({&node, events});
}

void thread_scopes::collect(bool wait, std::size_t most) {
  std::unique_lock held(lock_);
  for (std::size_t left = std::min(most, in_flight_.size()); left > 0 && !in_flight_.empty();
       --left) {
    const sample next = in_flight_.front();
    in_flight_.pop_front();
    held.unlock();
    duration elapsed{};
    const auto progress = registry_.events()->read(*next.events, wait, elapsed);
    held.lock();
    if (progress == event_source::progress::running) {
      // It goes to the back, so that one slow stream does not hold up the samples of others.
      in_flight_.push_back(next);
      if (most != SIZE_MAX) return;
      continue;
    }
    free_events_.push_back(next.events);
    if (progress == event_source::progress::failed) {
      ++next.node->dropped;
      continue;
    }
    if (!next.node->gpu) next.node->gpu = std::make_unique<histogram>();
    next.node->gpu->add(static_cast<std::uint64_t>(std::max(elapsed.count(), 0.0)));
  }
}

void thread_scopes::destroy_events() {
  for (const event_pair& events : all_events_) registry_.events()->destroy(events);
  all_events_.clear();
}

}  // namespace kerntime::detail
