#include "inject/stacks.hpp"

#include <unwind.h>

#include "inject/loaded_modules.hpp"
#include "inject/python_frames.hpp"
#include "inject/thread_log.hpp"

namespace kerntime::recorder {
namespace {

constexpr u64 free_unwinds = 4096;
constexpr u64 lookups_per_unwind = 128;

// With pointer authentication, a saved return address has a signature in its top bits.
address return_address_at(address place) {
#if defined(__aarch64__)
  register address saved asm("x30") = word_at(place);
  asm("hint 7" : "+r"(saved));  // xpaclri, which does nothing where there are no signatures
  return saved;
#else
  return word_at(place);
#endif
}

struct unwinding {
  stack_cache::entry& stack;
  u32 wanted;
  address frame_bottom;
};

constinit thread_local void** way_out = nullptr;

_Unwind_Reason_Code take_frame(_Unwind_Context* context, void* data) {
  auto& [stack, wanted, frame_bottom] = *static_cast<unwinding*>(data);
  const address return_address = _Unwind_GetIP(context);
  const address callee_top = _Unwind_GetCFA(context);
  if (return_address == 0) return _URC_END_OF_STACK;
  if (stack.depth == 0 && return_address != stack.site.return_address) return _URC_NO_REASON;

  // A return address is saved in the callee's frame: on x86-64, in its top word.
  u32 place = 0;
  const bool same_stack = callee_top > frame_bottom && callee_top - frame_bottom < (8U << 20);
  for (address at = callee_top - sizeof(address); same_stack && at >= frame_bottom && place == 0;
       at -= sizeof(address)) {
    if (return_address_at(at) == return_address)
      place = static_cast<u32>((at - stack.site.frame) / sizeof(address));
  }
  stack.places[stack.depth] = place;
  stack.addresses[stack.depth++] = return_address;
  frame_bottom = callee_top;
  return same_stack && stack.depth < wanted ? _URC_NO_REASON : _URC_END_OF_STACK;
}

[[gnu::noinline]] void walk_stack(unwinding& progress) {
  std::array<void*, 5> resume{};
  way_out = resume.data();
  if (__builtin_setjmp(resume.data()) == 0) _Unwind_Backtrace(take_frame, &progress);
}

bool is_current(const stack_cache::entry& stack, call_site site, u64 script) {
  if (stack.script != script || stack.site.frame != site.frame ||
      stack.site.return_address != site.return_address)
    return false;
  for (u32 i = 1; i < stack.depth; ++i) {
    const u32 place = stack.places[i];
    if (place != 0 && return_address_at(site.frame + place * sizeof(address)) != stack.addresses[i])
      return false;
  }
  return true;
}

void define(thread_log& log, const stack_cache::entry& stack) {
  if (stack.script != 0) define_python_frames(log, stack.id, stack.site.frame == 0);
  for (u32 i = stack.depth; i-- > 0;) {
    if (const loaded_module* module = module_at(stack.addresses[i])) {
      log.write(spool::frame{stack.id, log.constant_name(module->path),
                             stack.addresses[i] - module->image.base(), module->build});
    }
  }
}

}  // namespace

// The linker puts this in front of the unwinder's search for tables. Where it finds none, the
// unwinder reads the code at that address, and a fiber's last return address may be made up.
extern "C" const void* __real__Unwind_Find_FDE(void* code, void* bases);
extern "C" [[gnu::used]] const void* __wrap__Unwind_Find_FDE(void* code, void* bases) {
  if (this_thread.unwinding && module_at(reinterpret_cast<address>(code)) == nullptr)
    __builtin_longjmp(way_out, 1);
  return __real__Unwind_Find_FDE(code, bases);
}

stack_cache::entry*& stack_cache::bucket(call_site site, u64 script) {
  return buckets_[((site.frame ^ site.return_address ^ script) * 0x9e3779b97f4a7c15 >> 32) %
                  buckets_.size()];
}

stack_cache::entry* stack_cache::remember(entry* found) {
  if (last_ != nullptr) last_->followed_by = found;
  return last_ = found;
}

stack_cache::entry* stack_cache::find(call_site site, u64 script) {
  ++lookups_;
  entry* expected = last_ != nullptr ? last_->followed_by : nullptr;
  if (expected != nullptr && is_current(*expected, site, script)) return last_ = expected;
  for (entry* stack = bucket(site, script); stack != nullptr; stack = stack->same_bucket) {
    if (is_current(*stack, site, script)) return remember(stack);
  }
  return nullptr;
}

bool stack_cache::may_add() const {
  return unwinds_ <= free_unwinds + lookups_ / lookups_per_unwind;
}

stack_cache::entry* stack_cache::add(thread_log& log, call_site site, u64 script, u32 depth) {
  ++unwinds_;
  if (size_ == entries_.size()) {
    size_ = 0;
    last_ = nullptr;
    buckets_.fill(nullptr);
  }
  entry& stack = entries_[size_++];
  stack = {site, script, thread_log::new_id(), 0, 0, bucket(site, script), nullptr, {}, {}};
  bucket(site, script) = &stack;
  unwinding progress{stack, std::min(depth, room), site.frame};
  this_thread.unwinding = true;
  if (depth > 1) walk_stack(progress);
  this_thread.unwinding = false;
  if (stack.depth == 0) stack.addresses[stack.depth++] = site.return_address;
  define(log, stack);
  return remember(&stack);
}

}  // namespace kerntime::recorder
