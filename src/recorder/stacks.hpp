#pragma once

#include <array>

#include "recording/records.hpp"

namespace kerntime::recorder {

class thread_log;

// Where a hook was called from.
struct call_site {
  std::uintptr_t frame;
  std::uintptr_t return_address;
};

// Must be inlined into the hook itself.
[[gnu::always_inline]] inline call_site caller() {
  return {reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)),
          reinterpret_cast<std::uintptr_t>(__builtin_return_address(0))};
}

// Whether the code at this address is in a library that reads clocks for reasons of its own.
bool reads_for_itself(std::uintptr_t address);

// Unwinding costs microseconds, so each stack is unwound once, noting where its return addresses
// lie. Finding the same addresses in the same places recognises it again in a few loads.
class stack_cache {
 public:
  static constexpr u32 deepest = 32;

  struct entry {
    call_site site;
    u32 id;
    u32 uses;
    u32 depth;
    entry* same_bucket;
    entry* followed_by;
    std::array<u32, deepest> places;  // words above site.frame; 0 if not found
    std::array<std::uintptr_t, deepest> addresses;
  };

  // Null if the stack has not been seen.
  entry* find(call_site site);

  // Unwinds, and defines the stack in the log. Null if too many new stacks have come too fast.
  entry* add(thread_log& log, call_site site, u32 depth);

  void touch() {
    buckets_.fill(nullptr);
    std::fill_n(entries_.begin(), 16, entry{});
  }

 private:
  entry*& bucket(call_site site);
  entry* remember(entry* found);

  entry* last_;
  u32 size_;
  u64 lookups_;
  u64 unwinds_;
  std::array<entry*, 256> buckets_;
  std::array<entry, 1024> entries_;
};

}  // namespace kerntime::recorder
