#include "inject/early_output.hpp"

#include <array>
#include <atomic>
#include <cstdio>

namespace kerntime::recorder {
namespace {

constexpr std::size_t most_taken = 1024;

constinit std::array<char, 16 << 10> early_text{};
// Whoever uses the text sets this to its size meanwhile, so others find no room and pass by.
constinit std::atomic<std::size_t> early_size{0};

void append(auto write) {
  const std::size_t from = early_size.exchange(early_text.size());
  if (from < early_text.size())
    early_size = from + write(&early_text[from], early_text.size() - from);
}

}  // namespace

bool has_room_for_early_output() {
  return early_size.load(std::memory_order_relaxed) < early_text.size();
}

void keep_early_output(std::string_view printed) {
  append([&](char* to, std::size_t room) { return printed.copy(to, room); });
}

void keep_early_output(const char* pattern, va_list arguments) {
  append([&](char* to, std::size_t room) {
    return static_cast<std::size_t>(std::max(std::vsnprintf(to, room, pattern, arguments), 0));
  });
}

std::string_view take_early_output() {
  const std::size_t size = early_size.exchange(early_text.size());
  const std::string_view all(early_text.data(), size < early_text.size() ? size : 0);
  if (all.size() <= most_taken) return all;
  return all.substr(std::min(all.find('\n', all.size() - most_taken), all.size()));
}

}  // namespace kerntime::recorder
