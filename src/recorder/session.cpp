#include "recorder/session.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "recorder/hook.hpp"
#include "recording/modules.hpp"

namespace kerntime::recorder {

constinit thread_local thread_flags this_thread{};

namespace {

using path = std::array<char, PATH_MAX>;

struct session {
  spool::control* control = nullptr;
  path folder{};
  path live_path{};
  path data_path{};
  decltype(spool::process_header::program) program{};
  bool interpreted = false;
  nanos start{};
  std::atomic<bool> in_profiler_range{true};
  std::atomic<bool> cut{false};
  std::atomic<spool::process_header*> header{nullptr};
  spin_lock files;
  u32 slots = 0;
  u64 data_bytes = 0;
};
constinit session state;
constinit next_definition<int(clockid_t, timespec*)> next_clock_gettime("clock_gettime");

// Opened for each use, since the program may close or reuse any descriptor. Raw system calls are
// not cancellation points, and no other tool's hooks see them.
class brief_file {
 public:
  brief_file(const char* name, int flags)
      : number_(static_cast<int>(syscall(SYS_openat, AT_FDCWD, name, flags | O_CLOEXEC, 0600))) {}
  brief_file(const brief_file&) = delete;
  brief_file& operator=(const brief_file&) = delete;
  ~brief_file() {
    if (number_ >= 0) syscall(SYS_close, number_);
  }

  bool is_open() const { return number_ >= 0; }
  void send(const void* bytes, std::size_t size) const { syscall(SYS_write, number_, bytes, size); }

  bool write_at(u64 offset, const void* bytes, std::size_t size) const {
    rlimit limit{};  // writing past it would raise SIGXFSZ in the program
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + size > limit.rlim_cur) return false;
    return syscall(SYS_pwrite64, number_, bytes, size, offset) == static_cast<long>(size);
  }

  void* map(u64 offset, std::size_t size) const {
    void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, number_,
                       static_cast<off_t>(offset));
    return pages == MAP_FAILED ? nullptr : pages;
  }

 private:
  int number_;
};

void copy_text(auto& into, std::string_view from) {
  *std::copy_n(from.data(), std::min(from.size(), into.size() - 1), into.data()) = '\0';
}

bool spool_path(path& into, const char* pattern, int first = 0, int second = 0) {
  std::array<char, 64> name{};
  std::snprintf(name.data(), name.size(), pattern, first, second);
  const int size =
      std::snprintf(into.data(), into.size(), "%s/%s", state.folder.data(), name.data());
  return size > 0 && static_cast<std::size_t>(size) < into.size();
}

bool within_limit(std::size_t more_bytes) {
  return state.control->bytes_used.fetch_add(more_bytes) + more_bytes <= state.control->byte_limit;
}

void cut_recording(cut_reason reason) {
  spool::process_header* live = state.header;
  if (state.cut.exchange(true)) return;
  if (live == nullptr) {
    ++state.control->processes_lost;
    return;
  }
  live->info.cut_at = now();
  live->info.cut = reason;
}

// The zeros are written, not left as a hole: touching a hole on a full disk raises SIGBUS.
void* map_part(u32 part, std::size_t size) {
  static std::array<char, spool::part_bytes> zeros;
  if (!within_limit(size)) {
    cut_recording(cut_reason::spool_limit);
    return nullptr;
  }
  const brief_file file(state.live_path.data(), O_RDWR);
  const u64 offset = u64{part} * spool::part_bytes;
  void* pages = file.write_at(offset, zeros.data(), size) ? file.map(offset, size) : nullptr;
  if (pages == nullptr) {
    cut_recording(cut_reason::disk_full);
    return nullptr;
  }
  std::fill_n(static_cast<char*>(pages), size, '\0');  // fault now, not inside the program's timers
  return pages;
}

// A pid recurs after exec, so each image takes the next free number.
bool claim_file_names() {
  for (int image = 0;; ++image) {
    if (!spool_path(state.live_path, "%d-%d.live", getpid(), image)) return false;
    if (brief_file(state.live_path.data(), O_WRONLY | O_CREAT | O_EXCL).is_open()) {
      return spool_path(state.data_path, "%d-%d.data", getpid(), image);
    }
    if (errno != EEXIST) return false;
  }
}

void create_header() {
  if (!claim_file_names()) return cut_recording(cut_reason::disk_full);
  auto* live = static_cast<spool::process_header*>(map_part(0, sizeof(spool::process_header)));
  if (live == nullptr) return;
  live->info.pid = static_cast<u32>(getpid());
  live->info.start = state.start;
  live->info.ended = ending::vanished;
  live->info.interpreter = state.interpreted;
  live->program = state.program;
  live->ready = true;
  state.header = live;
}

}  // namespace

int read_system_clock(clockid_t clock, timespec* value) {
  auto* next = next_clock_gettime.address();
  return next != nullptr ? next(clock, value)
                         : static_cast<int>(syscall(SYS_clock_gettime, clock, value));
}

void attach() {
  const char* folder = std::getenv(spool::folder_variable);
  if (folder == nullptr || attached()) return;
  copy_text(state.folder, folder);
  path name{};
  if (!spool_path(name, "control")) return;
  auto* control =
      static_cast<spool::control*>(brief_file(name.data(), O_RDWR).map(0, sizeof(spool::control)));
  if (control == nullptr) return;
  if (readlink("/proc/self/exe", state.program.data(), state.program.size() - 1) < 0) {
    copy_text(state.program, program_invocation_name);
  }
  state.interpreted = is_interpreter(state.program.data());
  state.in_profiler_range = control->range != spool::profiler_range::wait;
  state.control = control;
  state.start = now();
  if (control->first_pid == static_cast<u32>(getpid())) {
    control->recorder_loaded = true;
    header();
  }
}

void restart_in_child() {
  state.files.unlock();
  state.header = nullptr;
  state.cut = false;
  state.slots = 0;
  state.data_bytes = 0;
  state.start = now();
}

bool attached() { return state.control != nullptr; }
const spool::control& settings() { return *state.control; }
bool is_interpreted() { return state.interpreted; }
bool is_cut() { return state.cut.load(std::memory_order_relaxed); }

nanos now() {
  timespec time{};
  read_system_clock(CLOCK_MONOTONIC, &time);
  return as_nanos(time) - state.control->monotonic_origin;
}

bool within_profiler_range() { return state.in_profiler_range.load(std::memory_order_relaxed); }
void enter_profiler_range(bool inside) { state.in_profiler_range = inside; }

bool within_window(nanos moment) {
  return state.control->window.contains(moment) && within_profiler_range();
}

spool::process_header* header() {
  if (state.header == nullptr && attached() && !is_cut()) {
    const std::lock_guard lock(state.files);
    if (state.header == nullptr) create_header();
  }
  return state.header;
}

spool::process_header* existing_header() {
  spool::process_header* live = state.header;
  return live != nullptr && live->info.pid == static_cast<u32>(getpid()) ? live : nullptr;
}

void give_up_on_cuda(cuda_state why, std::string_view detail) {
  if (spool::process_header* live = header()) {
    copy_text(live->cuda_detail, detail);
    live->info.cuda = why;
    live->blind_from = now();
  }
}

void announce_cuda_process() {
  path name{};
  const pid_t pid = getpid();
  // Read-write, so that writing cannot raise SIGPIPE if the launcher has gone.
  if (spool_path(name, "started"))
    brief_file(name.data(), O_RDWR | O_NONBLOCK).send(&pid, sizeof pid);
}

spool::slot* add_slot() {
  if (header() == nullptr || is_cut()) return nullptr;
  const std::lock_guard lock(state.files);
  auto* slot = static_cast<spool::slot*>(map_part(state.slots + 1, sizeof(spool::slot)));
  if (slot != nullptr) slot->block.slot = state.slots++;
  return slot;
}

bool empty_slot(spool::slot& slot) {
  if (is_cut()) return false;
  const std::size_t size = sizeof slot.block + slot.block.size;
  if (!within_limit(size)) {
    cut_recording(cut_reason::spool_limit);
    return false;
  }
  const std::lock_guard lock(state.files);
  const brief_file file(state.data_path.data(), O_WRONLY | O_CREAT);
  if (is_cut() || !file.write_at(state.data_bytes, &slot.block, size)) {
    cut_recording(cut_reason::disk_full);
    return false;
  }
  state.data_bytes += size;
  std::atomic_ref(slot.block.size).store(0, std::memory_order_release);
  std::atomic_ref(slot.block.sequence).store(slot.block.sequence + 1, std::memory_order_release);
  return true;
}

void* zeroed_pages(std::size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages == MAP_FAILED ? nullptr : pages;
}

void spin_lock::lock() {
  while (held_.exchange(true, std::memory_order_acquire)) sched_yield();
}

}  // namespace kerntime::recorder
