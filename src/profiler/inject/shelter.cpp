#include "inject/shelter.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <csignal>

#include "inject/session.hpp"

namespace kerntime::recorder {
namespace {

// Only the pages that are used take memory.
struct alignas(16) spare_stack {
  std::array<char, 32 << 10> bytes;
};
constinit std::array<spare_stack, 32> stacks{};

constexpr u64 bit_of(int signal) { return u64{1} << (signal - 1); }

// The kernel kills a process that has one of these blocked when it comes.
constexpr u64 raised_by_faults = bit_of(SIGSEGV) | bit_of(SIGBUS) | bit_of(SIGILL) |
                                 bit_of(SIGFPE) | bit_of(SIGTRAP) | bit_of(SIGSYS);

// The unwinder can follow these from the new stack to the old.
#if defined(__x86_64__)
#define KERNTIME_SWITCH_STACK                                                                  \
  "push %rbp\n .cfi_def_cfa_offset 16\n .cfi_offset %rbp, -16\n mov %rsp, %rbp\n"              \
  ".cfi_def_cfa_register %rbp\n mov %rdx, %rsp\n call *%rsi\n leave\n .cfi_def_cfa %rsp, 8\n " \
  "ret\n"
#elif defined(__aarch64__)
#define KERNTIME_SWITCH_STACK                                                           \
  "stp x29, x30, [sp, -16]!\n .cfi_def_cfa_offset 16\n .cfi_offset 29, -16\n"           \
  ".cfi_offset 30, -8\n mov x29, sp\n .cfi_def_cfa_register 29\n mov sp, x2\n blr x1\n" \
  "mov sp, x29\n ldp x29, x30, [sp], 16\n .cfi_def_cfa sp, 0\n .cfi_restore 29\n"       \
  ".cfi_restore 30\n ret\n"
#else
#error "kerntime is for x86-64 and 64-bit Arm"
#endif

asm(".pushsection .text\n .p2align 4\n .globl kerntime_call_on_stack\n"
    ".hidden kerntime_call_on_stack\n .type kerntime_call_on_stack, %function\n"
    "kerntime_call_on_stack:\n .cfi_startproc\n" KERNTIME_SWITCH_STACK
    ".cfi_endproc\n .popsection\n");

std::size_t take_stack() {
  for (;; nap(10us)) {
    std::atomic<u32>& taken = this_process().stacks_taken;
    for (u32 seen = taken; seen != ~u32{0};) {
      const int free = std::countr_one(seen);
      if (taken.compare_exchange_weak(seen, seen | 1U << free))
        return static_cast<std::size_t>(free);
    }
  }
}

}  // namespace

extern "C" void kerntime_call_on_stack(void* data, void (*work)(void*), void* top);

// The system call itself, since glibc's wrapper would leave out its signal for cancelling.
signals_held::signals_held() {
  const u64 held = ~raised_by_faults;
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, &held, &before_, sizeof held);
}

signals_held::~signals_held() {
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before_, nullptr, sizeof before_);
}

void run_sheltered(void* data, void (*work)(void*)) {
  if (this_thread.sheltered) return work(data);
  const signals_held held;
  const std::size_t index = take_stack();
  this_thread.sheltered = true;
  kerntime_call_on_stack(data, work, &stacks[index] + 1);
  this_thread.sheltered = false;
  this_process().stacks_taken &= ~(1U << index);
}

void nap(nanos length) {
  const timespec time{length / 1s, (length % 1s).count()};
  syscall(SYS_nanosleep, &time, nullptr);
}

}  // namespace kerntime::recorder
