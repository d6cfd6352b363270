#include "collect/sampling/thread_snapshot.hpp"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <iterator>
#include <thread>

#include "base/format.hpp"
#include "base/time.hpp"

namespace kerntime {
namespace {

// perf's numbers for the frame pointer, the stack pointer and the instruction, in that order.
#if defined(__aarch64__)
constexpr u64 wanted_registers = u64{1} << 29 | u64{1} << 31 | u64{1} << 32;
#else
constexpr u64 wanted_registers = 1 << 6 | 1 << 7 | 1 << 8;
#endif
constexpr u32 stack_bytes_copied = 4096;
constexpr std::size_t ring_pages = 4;
constexpr nanos timer_delay = 20us;
constexpr int looks_for_the_timer = 4;

// After a header and the registers' ABI come the registers, then the stack between two sizes.
std::optional<thread_snapshot> snapshot_in(std::span<const u64> record) {
  constexpr std::size_t front = 6;
  if (record.size() < front + 1 || record[1] != PERF_SAMPLE_REGS_ABI_64) return {};
  const auto stack =
      record.subspan(front, std::min<u64>(record.back() / sizeof(u64), record.size() - front - 1));
  return thread_snapshot{record[4], record[3], record[2], {stack.begin(), stack.end()}};
}

}  // namespace

void thread_watch::unmapping::operator()(char* pages) const { munmap(pages, bytes); }

bool thread_watch::sees_it_running() {
  if (std::exchange(has_asked_, true)) return ring_ != nullptr;
  perf_event_attr timer{};
  timer.size = sizeof timer;
  timer.type = PERF_TYPE_SOFTWARE;
  timer.config = PERF_COUNT_SW_TASK_CLOCK;
  timer.sample_period = static_cast<u64>(timer_delay.count());
  timer.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  timer.sample_regs_user = wanted_registers;
  timer.sample_stack_user = stack_bytes_copied;
  timer.disabled = timer.exclude_kernel = timer.exclude_hv = 1;
  timer_ = descriptor(
      static_cast<int>(syscall(SYS_perf_event_open, &timer, tid_, -1, -1, PERF_FLAG_FD_CLOEXEC)));
  const std::size_t bytes = (1 + ring_pages) * static_cast<std::size_t>(getpagesize());
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, timer_.number(), 0);
  if (pages != MAP_FAILED) ring_ = {static_cast<char*>(pages), {bytes}};
  return ring_ != nullptr;
}

// The timer fires once, and then switches itself off, so that it costs nothing between samples.
std::optional<thread_snapshot> thread_watch::while_running() {
  if (!sees_it_running()) return {};
  auto& ring = *reinterpret_cast<perf_event_mmap_page*>(ring_.get());
  const std::atomic_ref head(ring.data_head), tail(ring.data_tail);
  if (head != tail) is_armed_ = false;  // it fired too late for the last sample
  const u64 start = tail = head.load();
  if (!std::exchange(is_armed_, true)) ioctl(timer_.number(), PERF_EVENT_IOC_REFRESH, 1);
  for (int look = 0; look < looks_for_the_timer && head == start; ++look)
    std::this_thread::sleep_for(timer_delay);
  if (head == start) return {};

  const auto* words = reinterpret_cast<const u64*>(ring_.get() + ring.data_offset);
  const auto word = [&](u64 i) { return words[(start / sizeof(u64) + i) % (ring.data_size / 8)]; };
  const auto header = std::bit_cast<perf_event_header>(word(0));
  std::vector<u64> record(header.type == PERF_RECORD_SAMPLE ? header.size / sizeof(u64) : 0);
  for (std::size_t i = 0; i < record.size(); ++i) record[i] = word(i);
  return snapshot_in(record);
}

std::optional<thread_snapshot> thread_watch::snapshot() {
  // "running", or a system call's number and arguments, the stack pointer and the instruction.
  std::ifstream state(text("/proc/{}/task/{}/syscall", pid_, tid_));
  const std::vector<std::string> words(std::istream_iterator<std::string>(state), {});
  if (words.size() < 3) return while_running();
  const auto number = [](const std::string& word) { return std::strtoull(word.c_str(), {}, 16); };
  return thread_snapshot{number(words.back()), number(words[words.size() - 2]), {}, {}};
}

}  // namespace kerntime
