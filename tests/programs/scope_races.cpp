// Built with ThreadSanitizer: threads come and go, and time scopes, while another polls.
#include <thread>

#include "scopes/registry.hpp"
#include "support/fake_events.hpp"

namespace kerntime::detail {
event_source* cuda_events() { return nullptr; }
}  // namespace kerntime::detail

int main() {
  using namespace kerntime;
  constexpr std::size_t waves = 3, threads = 8, scopes = 2000;
  testing::fake_events events;
  detail::scope_registry registry(8, &events);
  std::jthread poller([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      events.finished = !events.finished;
      registry.summarise(false);
    }
  });
  const auto work = [&] {
    for (std::size_t i = 0; i < scopes; ++i) {
      detail::thread_scopes& own = registry.of_this_thread();
      detail::scope_node& node = own.enter("scope");
      if (detail::event_pair* pair = own.start_events(node, nullptr))
        own.stop_events(node, pair, nullptr);
      node.host.add(i);
      own.leave(node);
    }
  };
  for (std::size_t wave = 0; wave < waves; ++wave) {
    std::vector<std::jthread> workers(threads);
    for (std::jthread& worker : workers) worker = std::jthread(work);
  }
  poller = {};
  const scope_summary found = registry.summarise(true).scopes.at(0);
  return found.host.count == waves * threads * scopes &&
                 found.gpu.count + found.dropped == found.host.count
             ? 0
             : 1;
}
