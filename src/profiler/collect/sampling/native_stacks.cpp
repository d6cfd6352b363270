#include "collect/sampling/native_stacks.hpp"

#include <elfutils/libdwfl.h>

#include "collect/debug_info.hpp"
#include "collect/sampling/remote_memory.hpp"
#include "recording/modules.hpp"

namespace kerntime {

struct native_stacks::unwinding {
  const thread_snapshot& thread;
  remote_memory memory;
  sampled_stack frames;
  int depth = 0;
  bool met_unknown_code = false;
};

namespace {

using unwinding = native_stacks::unwinding;

// DWARF's numbers.
#if defined(__aarch64__)
constexpr int frame_register = 29, stack_register = 31;
#else
constexpr int frame_register = 6, stack_register = 7;
#endif
constexpr int deepest_sample = 64;
constexpr nanos time_between_listings = 1s;

unwinding& unwinding_at(void* place) { return **static_cast<unwinding**>(place); }

bool read_word(Dwfl* /*session*/, Dwarf_Addr place, Dwarf_Word* word, void* data) {
  unwinding& now = unwinding_at(data);
  const u64 index = (place - now.thread.stack_pointer) / sizeof *word;
  *word = index < now.thread.stack.size() ? now.thread.stack[index] : now.memory.read<u64>(place);
  return true;
}

bool set_registers(Dwfl_Thread* target, void* data) {
  const thread_snapshot& thread = unwinding_at(data).thread;
  if (thread.frame_pointer)
    dwfl_thread_state_registers(target, frame_register, 1, &*thread.frame_pointer);
  dwfl_thread_state_register_pc(target, thread.instruction);
  return dwfl_thread_state_registers(target, stack_register, 1, &thread.stack_pointer);
}

int take_sampled_frame(Dwfl_Frame* frame, void* data) {
  unwinding& now = *static_cast<unwinding*>(data);
  Dwarf_Addr place = 0, bias = 0;
  bool is_running_there = false;
  if (!dwfl_frame_pc(frame, &place, &is_running_there)) return DWARF_CB_ABORT;
  Dwfl_Module* module = dwfl_addrmodule(dwfl_thread_dwfl(dwfl_frame_thread(frame)), place);
  if (module == nullptr || dwfl_module_getelf(module, &bias) == nullptr) {
    now.met_unknown_code = true;
    return DWARF_CB_ABORT;
  }
  const char* path = dwfl_module_info(module, {}, {}, {}, {}, {}, {}, {});
  // One past the instruction is to its line what a return address is to a call's.
  if (*path == '/' && !is_system_module(path))
    now.frames.push_back(
        {path, "", 0, place - bias + (is_running_there ? 1 : 0), build_id_of(module)});
  return ++now.depth < deepest_sample ? DWARF_CB_OK : DWARF_CB_ABORT;
}

// The unwinding tables are in the binaries themselves.
constexpr Dwfl_Callbacks running_files{dwfl_linux_proc_find_elf, [](auto...) { return -1; },
                                       nullptr, nullptr};
constexpr Dwfl_Thread_Callbacks from_snapshots{
    [](Dwfl*, void*, void**) -> pid_t { return 0; },
    [](Dwfl*, pid_t, void* data, void** thread) { return (*thread = data) != nullptr; },
    read_word,
    set_registers,
    nullptr,
    nullptr};

}  // namespace

native_stacks::native_stacks(u32 pid) : pid_(pid), session_(nullptr, dwfl_end) { list_modules(); }

void native_stacks::list_modules() {
  listed_at_ = read_clock(CLOCK_MONOTONIC);
  const auto pid = static_cast<pid_t>(pid_);
  session_.reset(dwfl_begin(&running_files));
  if (session_ && (dwfl_linux_proc_report(session_.get(), pid) != 0 ||
                   dwfl_report_end(session_.get(), nullptr, nullptr) != 0 ||
                   !dwfl_attach_state(session_.get(), nullptr, pid, &from_snapshots,
                                      static_cast<void*>(&current_))))
    session_.reset();
}

sampled_stack native_stacks::stack_of(const thread_snapshot& thread) {
  if (!session_) return {};
  unwinding now{thread, remote_memory(pid_), {}};
  current_ = &now;
  dwfl_getthread_frames(session_.get(), static_cast<pid_t>(pid_), take_sampled_frame, &now);
  current_ = nullptr;
  if (now.met_unknown_code && read_clock(CLOCK_MONOTONIC) - listed_at_ > time_between_listings)
    list_modules();
  std::ranges::reverse(now.frames);
  return std::move(now.frames);
}

}  // namespace kerntime
