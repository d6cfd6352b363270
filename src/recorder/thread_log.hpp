#pragma once

#include "recorder/hook.hpp"
#include "recorder/lines.hpp"
#include "recorder/polls.hpp"
#include "recorder/session.hpp"
#include "recorder/stacks.hpp"
#include "spool/entries.hpp"

namespace kerntime::recorder {

// One thread's slot in the spool, and its fixed-size caches. It lives in zeroed pages, which are
// touched only as they are needed, and passes to a later thread when its own ends.
class thread_log {
 public:
  // Null once the process cannot record. Call it under an entry_guard.
  static thread_log* current() { return this_thread.log != nullptr ? this_thread.log : start(); }
  static void prepare();
  static void forget_all_in_child();

  template <class Entry>
  void write(const Entry& entry) {
    if (slot_->block.size + spool::most_bytes(entry) > slot_->data.size() && !make_room()) return;
    const char* end = spool::encode(slot_->data.data() + slot_->block.size, entry);
    std::atomic_ref(slot_->block.size)
        .store(static_cast<u32>(end - slot_->data.data()), std::memory_order_release);
  }

  void write_span(span_type type, nanos start, nanos end) {
    write(span_row{{start, end - start}, type});
  }

  // The id of a text, defining it in the spool if this thread has not lately done so.
  u32 name(std::string_view characters);
  // Quicker, for a text whose address never holds another.
  u32 constant_name(const char* characters);
  static u32 new_id();

  spool::slot& slot() { return *slot_; }

  stack_cache stacks;
  line_budget lines;
  poll_merger polls;
  u32 open_timers;  // a bit for each clock_function whose last read was probably a start

 private:
  struct cached_name {
    u64 key;
    u32 id;
  };

  static thread_log* start();
  static void finish(void* log);
  bool make_room();
  u32 name_by_key(u64 key, auto characters);

  spool::slot* slot_;
  thread_log* next_free_;
  std::array<cached_name, 1024> names_;
};

}  // namespace kerntime::recorder
