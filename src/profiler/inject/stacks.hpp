#pragma once

#include <array>

#include "inject/hook.hpp"
#include "recording/records.hpp"

namespace kerntime::recorder {

// Unwinding costs microseconds, so each stack is unwound once, noting where its return addresses
// lie. Finding the same addresses in the same places recognises it again in a few loads.
class stack_cache {
 public:
  static constexpr u32 deepest = 32;  // of a timer
  static constexpr u32 room = 56;     // unoptimised, Thrust alone is 30 frames deep

  struct entry {
    call_site site;
    u64 script;  // the key of the Python frames around it, or 0
    u32 id;
    u32 uses;
    u32 depth;
    entry* same_bucket;
    entry* followed_by;
    std::array<u32, room> places;  // words above site.frame; 0 if not found
    std::array<address, room> addresses;
  };

  // Null if the stack has not been seen.
  entry* find(call_site site, u64 script);

  // False while too many new stacks have come too fast.
  bool may_add() const;
  // Unwinds, and defines the stack in the log. Call it sheltered.
  entry* add(thread_log& log, call_site site, u64 script, u32 depth);

  void touch() {
    buckets_.fill(nullptr);
    std::fill_n(entries_.begin(), 16, entry{});
  }

 private:
  entry*& bucket(call_site site, u64 script);
  entry* remember(entry* found);

  entry* last_;
  u32 size_;
  u64 lookups_;
  u64 unwinds_;
  std::array<entry*, 256> buckets_;
  std::array<entry, 1024> entries_;
};

}  // namespace kerntime::recorder
