#include "inject/session.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>
#include <mutex>
#include <new>

#include "inject/next.hpp"
#include "inject/spool_file.hpp"
#include "recording/modules.hpp"

namespace kerntime::recorder {
namespace {

struct session {
  spool::control* control = nullptr;
  std::array<char, PATH_MAX> folder{};
  decltype(spool::process_header::program) program{};
  bool interpreted = false;
  std::atomic<bool> in_profiler_range{true};
};
constinit session spooling;
constinit process_state before_attaching{};

void copy_text(auto& into, std::string_view from) {
  *std::copy_n(from.data(), std::min(from.size(), into.size() - 1), into.data()) = '\0';
}

void begin_process() {
  this_process().pid = static_cast<u32>(getpid());
  this_process().start = now();
}

// Linux before 4.14 has no MADV_WIPEONFORK. An earlier handler may already have used the recorder.
void in_forked_child() {
  if (this_process().pid == static_cast<u32>(getpid())) return;
  new (current_process) process_state{};
  begin_process();
}

void create_header() {
  if (this_process().pid == 0) begin_process();
  auto* live = add_part<spool::process_header>();
  if (live == nullptr) return;
  live->info.pid = this_process().pid;
  live->info.start = this_process().start;
  live->info.ended = ending::vanished;
  live->info.interpreter = spooling.interpreted;
  live->program = spooling.program;
  syscall(SYS_prctl, PR_GET_NAME, live->task_name.data());
  std::atomic_ref(live->is_filled_in).store(true, std::memory_order_release);
  this_process().header = live;
}

}  // namespace

constinit thread_local thread_flags this_thread{};
constinit process_state* current_process = &before_attaching;

void note_passed_over() {
  if (this_thread.passed_over_since == 0ns && attached()) this_thread.passed_over_since = now();
}

int read_system_clock(clockid_t clock, timespec* value) {
  auto* next = next_clock_gettime.address();
  return next != nullptr ? next(clock, value)
                         : static_cast<int>(syscall(SYS_clock_gettime, clock, value));
}

void attach(const char* folder) {
  if (folder == nullptr) return;
  copy_text(spooling.folder, folder);
  spool::control* control = map_control(folder);
  void* page = control != nullptr ? zeroed_pages(sizeof(process_state)) : nullptr;
  if (page == nullptr) return;
  syscall(SYS_madvise, page, sizeof(process_state), MADV_WIPEONFORK);
  current_process = new (page) process_state{};
  if (readlink("/proc/self/exe", spooling.program.data(), spooling.program.size() - 1) < 0) {
    copy_text(spooling.program, program_invocation_name);
  }
  spooling.interpreted = control->is_stretch || is_interpreter(spooling.program.data());
  spooling.in_profiler_range = control->range != spool::profiler_range::wait;
  spooling.control = control;
  begin_process();
  pthread_atfork(nullptr, nullptr, in_forked_child);
  if (control->first_pid == this_process().pid) {
    control->recorder_loaded = true;
    header();
  }
}

// The old spool stays mapped, for a thread that is just now writing to it.
void detach() {
  static constinit process_state after_detaching{};
  after_detaching.cut = true;
  after_detaching.pid = static_cast<u32>(getpid());
  current_process = &after_detaching;
}

bool attached() { return spooling.control != nullptr; }
const spool::control& settings() { return *spooling.control; }
bool is_interpreted() { return spooling.interpreted; }

nanos now() {
  timespec time{};
  read_system_clock(CLOCK_MONOTONIC, &time);
  return as_nanos(time) - spooling.control->monotonic_origin;
}

bool within_profiler_range() { return spooling.in_profiler_range.load(std::memory_order_relaxed); }
void enter_profiler_range(bool inside) { spooling.in_profiler_range = inside; }

void set_quiet(bool quiet) {
  const bool was_quiet = this_process().quiet.exchange(quiet);
  if (quiet) ++this_process().windows_closed;
  spool::process_header* live = existing_header();
  if (live == nullptr) return;
  if (was_quiet) live->quiet_ended = now();
  live->is_quiet = quiet;
}

bool within_window(nanos moment) {
  return spooling.control->window.contains(moment) && within_profiler_range();
}

spool::process_header* header() {
  if (this_process().header == nullptr && attached() && !is_cut()) {
    sheltered([] {
      const std::lock_guard lock(this_process().lock);
      if (this_process().header == nullptr) create_header();
    });
  }
  return this_process().header;
}

spool::process_header* existing_header() {
  spool::process_header* live = this_process().header;
  return live != nullptr && live->info.pid == static_cast<u32>(getpid()) ? live : nullptr;
}

void give_up_on_cuda(cuda_state why, std::string_view detail) {
  if (spool::process_header* live = header()) {
    copy_text(live->cuda_detail, detail);
    live->info.cuda = why;
    live->blind_from = now();
  }
}

void announce_cuda_process() { announce_process(spooling.folder.data()); }

void cut_recording(cut_reason reason, nanos moment) {
  spool::process_header* live = this_process().header;
  if (this_process().cut.exchange(true)) return;
  if (live == nullptr) {
    ++spooling.control->processes_lost;
  } else if (live->info.cut == cut_reason::none) {
    live->info.cut_at = moment;
    live->info.cut = reason;
  }
}

spool::part_header* add_part(spool::part_type type, std::size_t bytes, spool::part_header* near) {
  if (is_cut()) return nullptr;
  spool::process_header* live = this_process().header;
  const bool is_first = type == spool::part_type::process;
  if (live == nullptr && !is_first) return nullptr;
  const auto [part, refusal] = claim_part(spooling.folder.data(), *spooling.control, bytes,
                                          near != nullptr || is_first ? near : &live->part);
  if (part == nullptr) {
    cut_recording(refusal, now());
    return nullptr;
  }
  if (type == spool::part_type::block && near != nullptr && near->type == type)
    reinterpret_cast<spool::block*>(part)->follows = near->offset;
  part->process = is_first ? ++spooling.control->last_process : live->part.process;
  std::atomic_ref(part->type).store(type, std::memory_order_release);
  return part;
}

}  // namespace kerntime::recorder
