// These are the system calls themselves. Other tools patch glibc's wrappers, as UCX does with mmap,
// and some of the wrappers are cancellation points.

#include "inject/spool_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <climits>
#include <cstring>

namespace kerntime::recorder {
namespace {

// Passing over other processes' parts takes address space for a moment.
constexpr u64 stride = u64{1} << 32;
constexpr u64 stride_under_a_limit = 1 << 20;

char* as_pages(long result) {
  return result == -1 ? nullptr : reinterpret_cast<char*>(result);  // NOLINT(*-int-to-ptr)
}

long open_in(const char* folder, const char* name, int flags) {
  std::array<char, PATH_MAX> path{};
  if (std::strlen(folder) + std::strlen(name) >= path.size()) return -1;
  std::memcpy(stpcpy(path.data(), folder), name, std::strlen(name) + 1);
  return syscall(SYS_openat, AT_FDCWD, path.data(), flags | O_CLOEXEC);
}

bool has_limited_address_space() {
  rlimit limit{};
  return syscall(SYS_prlimit64, 0, RLIMIT_AS, nullptr, &limit) != 0 ||
         limit.rlim_cur != RLIM_INFINITY;
}

char* map_by_name(const char* folder, u64 offset, std::size_t bytes) {
  const long file = open_in(folder, spool::records_file, O_RDWR);
  if (file < 0) return nullptr;
  char* pages =
      as_pages(syscall(SYS_mmap, nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset));
  syscall(SYS_close, file);
  // Remappings inherit this. Reading ahead would fill memory with pages of zeros.
  if (pages != nullptr) syscall(SYS_madvise, pages, bytes, MADV_RANDOM);
  return pages;
}

// With an old size of 0, mremap makes a second mapping of the same file, which may be longer.
char* map_further_on(char* known, u64 distance, std::size_t bytes) {
  const u64 longest = distance > stride_under_a_limit && has_limited_address_space()
                          ? stride_under_a_limit
                          : stride;
  for (std::size_t own_bytes = 0;; own_bytes = bytes) {
    const u64 step = std::min(distance, longest);
    char* longer = as_pages(syscall(SYS_mremap, known, own_bytes, step + bytes, MREMAP_MAYMOVE));
    if (longer == nullptr) {
      if (own_bytes > 0) syscall(SYS_munmap, known, own_bytes);
      return nullptr;
    }
    syscall(SYS_munmap, longer, step);
    known = longer + step;
    distance -= step;
    if (distance == 0) return known;
  }
}

// On a full disk, the first store to a page raises SIGBUS, but a system call's only fails. This
// also takes the page faults now, and not inside the program's timers.
bool fault_in(char* pages, std::size_t bytes, std::size_t page_bytes) {
  for (char* end = pages + page_bytes; end <= pages + bytes; end += page_bytes) {
    char* last_word = end - sizeof(unsigned);
    if (syscall(SYS_getcpu, last_word, nullptr, nullptr) != 0) return false;
    std::memset(last_word, 0, sizeof(unsigned));
  }
  return true;
}

}  // namespace

spool::control* map_control(const char* folder) {
  char* page = map_by_name(folder, 0, sizeof(spool::control));
  if (page == nullptr) return nullptr;
  auto* control = reinterpret_cast<spool::control*>(page);
  utsname machine{};
  uname(&machine);
  return std::strcmp(machine.nodename, control->host.data()) == 0 ? control : nullptr;
}

claimed_part claim_part(const char* folder, spool::control& control, std::size_t bytes,
                        spool::part_header* near) {
  bytes = (bytes + control.page_bytes - 1) & -control.page_bytes;
  u64 offset = control.bytes_used;
  do {
    if (offset + bytes > control.byte_limit) return {nullptr, cut_reason::spool_limit};
    if (offset + bytes > control.room) return {nullptr, cut_reason::disk_full};
  } while (!control.bytes_used.compare_exchange_weak(offset, offset + bytes));

  char* pages = near != nullptr
                    ? map_further_on(reinterpret_cast<char*>(near), offset - near->offset, bytes)
                    : map_further_on(reinterpret_cast<char*>(&control), offset, bytes);
  if (pages == nullptr) pages = map_by_name(folder, offset, bytes);  // Valgrind cannot remap so
  if (pages == nullptr) return {nullptr, cut_reason::disk_full};
  syscall(SYS_munlock, pages, bytes);
  if (!fault_in(pages, bytes, control.page_bytes)) {
    syscall(SYS_munmap, pages, bytes);
    return {nullptr, cut_reason::disk_full};
  }
  auto* part = reinterpret_cast<spool::part_header*>(pages);
  part->bytes = static_cast<u32>(bytes);
  part->offset = offset;
  return {part, cut_reason::none};
}

void unmap_part(spool::part_header* part) { syscall(SYS_munmap, part, part->bytes); }

void announce_process(const char* folder) {
  // Read-write, so that writing cannot raise SIGPIPE if the launcher has gone.
  const long queue = open_in(folder, spool::started_file, O_RDWR | O_NONBLOCK);
  if (queue < 0) return;
  const pid_t pid = getpid();
  syscall(SYS_write, queue, &pid, sizeof pid);
  syscall(SYS_close, queue);
}

void* zeroed_pages(std::size_t bytes) {
  char* pages = as_pages(syscall(SYS_mmap, nullptr, bytes, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  // After mlockall, they would use up the program's own allowance.
  if (pages != nullptr) syscall(SYS_munlock, pages, bytes);
  return pages;
}

}  // namespace kerntime::recorder
