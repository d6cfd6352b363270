#include "model/run_facts.hpp"

#include <unordered_map>

namespace kerntime {

void run_facts::update() {
  std::unordered_map<string_id, call_role> by_name;
  for (const call_kind& call : std::span(recorded.call_kinds).subspan(roles_.size())) {
    const auto [known, is_new] = by_name.try_emplace(call.name);
    if (is_new) known->second = role_of(string(call.name));
    roles_.push_back(known->second);
    roles_seen_ |= u64{1} << static_cast<u8>(known->second);
  }
  threads_.assign(recorded.processes.size(), {});
  for (u32 t = 0; t < recorded.threads.size(); ++t) threads_[process_of(t)].push_back(t);
  windows_.clear();
  for (const process_record& process : recorded.processes) {
    std::vector<interval> windows;
    windows.reserve(process.windows.size());
    for (const window_row& window : process.windows) windows.push_back(window.when());
    windows_.emplace_back(std::move(windows));
  }
}

}  // namespace kerntime
