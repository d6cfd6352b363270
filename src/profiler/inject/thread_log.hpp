#pragma once

#include "inject/lines.hpp"
#include "inject/polls.hpp"
#include "inject/session.hpp"
#include "inject/stacks.hpp"
#include "recording/spool/entries.hpp"

namespace kerntime::recorder {

// One thread's parts of the spool, and its fixed-size caches. It lives in zeroed pages, which are
// touched only as they are needed, and passes to a later thread when its own ends.
//
// A signal handler may jump away between any two instructions, so each step leaves it consistent.
class thread_log {
 public:
  // Null unless the thread has one. A forked child has none, though it inherits the pointer.
  static thread_log* existing() {
    thread_log* log = this_thread.log;
    return log != nullptr && log->is_this_processes() ? log : nullptr;
  }
  // Null once the process cannot record. Call it under an entry_guard.
  static thread_log* current() {
    thread_log* log = existing();
    return log != nullptr ? log : start();
  }
  static void prepare();
  // Gives back the memory of a finished stretch's logs, which then belong to no process.
  static void forget_all(const process_state& of);

  template <class Entry>
  void write(const Entry& entry) {
    spool::block* block = block_;
    if (block->size + spool::most_bytes(entry) > block->data.size()) block = next_block();
    if (block == nullptr) return;
    const char* end = spool::encode(block->data.data() + block->size, entry);
    std::atomic_ref(block->size)
        .store(static_cast<u32>(end - block->data.data()), std::memory_order_release);
  }

  void write_span(span_type type, nanos start, nanos end) {
    write(span_row{{start, end - start}, type});
  }

  // The id of a text, defining it in the spool if this thread has not lately done so.
  u32 name(std::string_view characters);
  // Quicker, for a text whose address never holds another.
  u32 constant_name(const char* characters);
  static u32 new_id();

  spool::thread_status& status() { return *status_; }

  stack_cache stacks;          // of timers
  stack_cache library_stacks;  // of the clock reads of Python's libraries
  stack_cache work_stacks;     // of other CUDA calls
  line_budget lines;
  poll_merger polls;
  std::array<u64, 1024> kernels_asked;  // for their local memory
  u32 reads;
  u32 open_timers;  // a bit for each clock_function whose last read was probably a start

 private:
  struct cached_name {
    u64 key;
    u32 id;
  };

  bool is_this_processes() const {
    return process_ != nullptr && process_ == this_process().header.load(std::memory_order_relaxed);
  }
  static thread_log* start();
  static thread_log* take_or_make();
  static void finish(void* log);
  spool::block* next_block();
  u32 name_by_key(u64 key, auto characters);

  const spool::process_header* process_;
  spool::thread_status* status_;
  spool::block* block_;
  spool::block* last_block_;  // stays mapped, for a write that a handler interrupted
  thread_log* next_free_;
  thread_log* made_before_;
  std::array<cached_name, 2048> names_;
};

// Call it where a thread ends or exits. If the recorder is still marked as busy, a handler left it
// by some way other than longjmp, and what the thread did since was not seen.
void account_for_lost_thread();

}  // namespace kerntime::recorder
