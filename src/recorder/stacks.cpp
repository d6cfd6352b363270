#include "recorder/stacks.hpp"

#include <link.h>
#include <unwind.h>

#include <span>

#include "recorder/thread_log.hpp"
#include "recording/modules.hpp"

namespace kerntime::recorder {
namespace {

using address = std::uintptr_t;

constexpr u64 free_unwinds = 4096;
constexpr u64 lookups_per_unwind = 128;

address word_at(address place) {
  return *reinterpret_cast<const address*>(place);  // NOLINT(performance-no-int-to-ptr)
}

struct module_place {
  const char* path = nullptr;  // "" for the program itself
  address offset = 0;
};

void find_modules(std::span<const address> addresses, std::span<module_place> places) {
  std::pair search{addresses, places};
  const auto visit = [](dl_phdr_info* module, std::size_t, void* data) {
    const auto [wanted, found] = *static_cast<decltype(search)*>(data);
    for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
      for (std::size_t i = 0; i < wanted.size(); ++i) {
        const address offset = wanted[i] - module->dlpi_addr;
        if (offset - segment.p_vaddr < segment.p_memsz) found[i] = {module->dlpi_name, offset};
      }
    }
    return 0;
  };
  dl_iterate_phdr(visit, &search);
}

struct unwinding {
  stack_cache::entry& stack;
  u32 wanted;
  address frame_bottom;
};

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
    if (word_at(at) == return_address)
      place = static_cast<u32>((at - stack.site.frame) / sizeof(address));
  }
  stack.places[stack.depth] = place;
  stack.addresses[stack.depth++] = return_address;
  frame_bottom = callee_top;
  return same_stack && stack.depth < wanted ? _URC_NO_REASON : _URC_END_OF_STACK;
}

bool is_current(const stack_cache::entry& stack, call_site site) {
  if (stack.site.frame != site.frame || stack.site.return_address != site.return_address)
    return false;
  for (u32 i = 1; i < stack.depth; ++i) {
    const u32 place = stack.places[i];
    if (place != 0 && word_at(site.frame + place * sizeof(address)) != stack.addresses[i])
      return false;
  }
  return true;
}

void define(thread_log& log, const stack_cache::entry& stack) {
  std::array<module_place, stack_cache::deepest> places{};
  find_modules(std::span(stack.addresses).first(stack.depth), places);
  for (u32 i = stack.depth; i-- > 0;) {
    if (places[i].path == nullptr) continue;
    log.write(spool::frame{stack.id, log.name(places[i].path), places[i].offset});
  }
}

}  // namespace

bool reads_for_itself(address caller_address) {
  static constinit std::array<std::atomic<address>, 1024> verdicts{};  // address, then one bit
  auto& verdict = verdicts[(caller_address * 0x9e3779b97f4a7c15 >> 32) % verdicts.size()];
  address known = verdict.load(std::memory_order_relaxed);
  if (known >> 1 != caller_address) {
    module_place place;
    find_modules({&caller_address, 1}, {&place, 1});
    known = caller_address << 1 | address{place.path != nullptr && keeps_own_time(place.path)};
    verdict.store(known, std::memory_order_relaxed);
  }
  return (known & 1) != 0;
}

stack_cache::entry*& stack_cache::bucket(call_site site) {
  return buckets_[((site.frame ^ site.return_address) * 0x9e3779b97f4a7c15 >> 32) %
                  buckets_.size()];
}

stack_cache::entry* stack_cache::remember(entry* found) {
  if (last_ != nullptr) last_->followed_by = found;
  return last_ = found;
}

stack_cache::entry* stack_cache::find(call_site site) {
  ++lookups_;
  entry* expected = last_ != nullptr ? last_->followed_by : nullptr;
  if (expected != nullptr && is_current(*expected, site)) return last_ = expected;
  for (entry* stack = bucket(site); stack != nullptr; stack = stack->same_bucket) {
    if (is_current(*stack, site)) return remember(stack);
  }
  return nullptr;
}

stack_cache::entry* stack_cache::add(thread_log& log, call_site site, u32 depth) {
  if (unwinds_ > free_unwinds + lookups_ / lookups_per_unwind) return nullptr;
  ++unwinds_;
  if (size_ == entries_.size()) {
    size_ = 0;
    last_ = nullptr;
    buckets_.fill(nullptr);
  }
  entry& stack = entries_[size_++];
  stack = {site, thread_log::new_id(), 0, 0, bucket(site), nullptr, {}, {}};
  bucket(site) = &stack;
  unwinding progress{stack, std::min(depth, deepest), site.frame};
  _Unwind_Backtrace(take_frame, &progress);
  if (stack.depth == 0) stack.addresses[stack.depth++] = site.return_address;
  define(log, stack);
  return remember(&stack);
}

}  // namespace kerntime::recorder
