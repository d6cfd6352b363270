#include "recorder/thread_log.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <mutex>

namespace kerntime::recorder {
namespace {

constinit spin_lock free_lock;
constinit thread_log* free_logs = nullptr;
constinit std::atomic<u32> last_id{0};
constinit pthread_key_t thread_end_key{};

}  // namespace

void thread_log::prepare() { pthread_key_create(&thread_end_key, finish); }

void thread_log::forget_all_in_child() {
  free_lock.unlock();
  free_logs = nullptr;
  this_thread.log = nullptr;
  this_thread.cuda_depth = 0;
}

u32 thread_log::new_id() { return ++last_id; }

thread_log* thread_log::start() {
  if (!attached() || is_cut()) return nullptr;
  const nanos began = now();
  thread_log* log = nullptr;
  {
    const std::lock_guard lock(free_lock);
    log = free_logs;
    if (log != nullptr) free_logs = log->next_free_;
  }
  if (log == nullptr) {
    spool::slot* slot = add_slot();
    log = slot != nullptr ? static_cast<thread_log*>(zeroed_pages(sizeof(thread_log))) : nullptr;
    if (log == nullptr) return nullptr;
    log->slot_ = slot;
    // Fault in what is used at once, so that it does not happen inside the program's timers.
    log->names_.fill({});
    log->lines = {};
    log->stacks.touch();
  }
  log->slot_->block.tid = static_cast<u32>(syscall(SYS_gettid));
  log->open_timers = 0;
  this_thread.log = log;
  pthread_setspecific(thread_end_key, log);
  log->write_span(span_type::recorder, began, now());
  return log;
}

void thread_log::finish(void* /*log*/) {
  const entry_guard guard;
  thread_log* log = this_thread.log;  // not the argument, which is the parent's after a fork
  if (log == nullptr) return;
  log->polls.flush(*log);
  finish_lines(*log);
  log->write(spool::mark{now(), spool::mark_type::thread_end});
  this_thread.log = nullptr;
  if (!empty_slot(*log->slot_)) return;
  const std::lock_guard lock(free_lock);
  log->next_free_ = free_logs;
  free_logs = log;
}

bool thread_log::make_room() {
  if (is_cut()) return false;
  const nanos began = now();
  if (!empty_slot(*slot_)) return false;
  const span_row cost{{began, now() - began}, span_type::recorder};
  slot_->block.size =
      static_cast<u32>(spool::encode(slot_->data.data(), cost) - slot_->data.data());
  return true;
}

u32 thread_log::name_by_key(u64 key, auto characters) {
  cached_name& cached = names_[(key * 0x9e3779b97f4a7c15 >> 32) % names_.size()];
  if (cached.key != key || cached.id == 0) {
    cached = {key, new_id()};
    write(spool::name{cached.id, characters});
  }
  return cached.id;
}

u32 thread_log::name(std::string_view characters) {
  return name_by_key(std::hash<std::string_view>{}(characters), characters);
}

u32 thread_log::constant_name(const char* characters) {
  return name_by_key(reinterpret_cast<std::uintptr_t>(characters), characters);
}

}  // namespace kerntime::recorder
