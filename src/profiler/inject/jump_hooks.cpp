// A signal handler may jump out of a hook or a CUDA call, as when a time limit ends a loop. The
// thread must then not be taken to be inside it for ever.

#include "cuda/call_roles.hpp"
#include "inject/loaded_modules.hpp"
#include "inject/next.hpp"
#include "inject/thread_log.hpp"

namespace kerntime::recorder {
namespace {

void leave_cuda_call() {
  const entry_guard guard;
  this_thread.cuda_depth = 0;
  thread_log* log = thread_log::existing();
  if (log == nullptr || log->status().open_call == 0ns) return;
  spool::call call;
  call.start = std::exchange(log->status().open_call, 0ns);
  call.duration = now() - call.start;
  call.name = log->status().open_call_name;
  call.status = status_never_returned;
  log->polls.flush(*log);
  log->write(call);
}

void before_jump(address from) {
  // The driver's compilers jump about within themselves.
  if ((!this_thread.busy && this_thread.cuda_depth == 0) || reads_for_itself(from)) return;
  this_thread.busy = false;
  this_thread.passed_over_since = 0ns;
  if (this_thread.cuda_depth > 0) leave_cuda_call();
}

}  // namespace

#define KERNTIME_JUMP_HOOK(name)                                         \
  KERNTIME_HOOK_AS(name, void, (void* buffer, int value)) {              \
    before_jump(reinterpret_cast<address>(__builtin_return_address(0))); \
    next_##name.address()(buffer, value);                                \
  }

KERNTIME_JUMP_HOOK(longjmp)
KERNTIME_JUMP_HOOK(_longjmp)
KERNTIME_JUMP_HOOK(siglongjmp)
KERNTIME_JUMP_HOOK(__longjmp_chk)

}  // namespace kerntime::recorder
