#pragma once

#include <dlfcn.h>
#include <link.h>
#include <sys/time.h>
#include <sys/uio.h>

#include <cstdarg>
#include <cstdio>
#include <ctime>

#include "inject/hook.hpp"

namespace kerntime::recorder {

// The definition that a hook stands in front of.
template <class Function>
class next_definition {
 public:
  constexpr explicit next_definition(const char* name) : name_(name) {}

  // Null only when reached from within a look-up, as through an allocator that reads the clock.
  Function* address() {
    Function* found = address_.load(std::memory_order_relaxed);
    return found != nullptr || this_thread.resolving ? found : look_up();
  }

 private:
  [[gnu::noinline]] Function* look_up() {
    const entry_guard guard;
    this_thread.resolving = true;
    address_ = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name_));
    this_thread.resolving = false;
    return address_;
  }

  const char* name_;
  std::atomic<Function*> address_{nullptr};
};

using visit_module = int(dl_phdr_info*, std::size_t, void*);
using write_items = std::size_t(const void*, std::size_t, std::size_t, FILE*);

// clang-format off
#define KERNTIME_HOOKED(each)                                  \
  each(clock_gettime, int(clockid_t, timespec*))               \
  each(gettimeofday, int(timeval*, void*))                     \
  each(clock, clock_t())                                       \
  each(time, time_t(time_t*))                                  \
  each(timespec_get, int(timespec*, int))                      \
  each(write, ssize_t(int, const void*, std::size_t))          \
  each(writev, ssize_t(int, const iovec*, int))                \
  each(vfprintf, int(FILE*, const char*, va_list))             \
  each(__vfprintf_chk, int(FILE*, int, const char*, va_list))  \
  each(puts, int(const char*))                                 \
  each(fputs, int(const char*, FILE*))                         \
  each(fputs_unlocked, int(const char*, FILE*))                \
  each(putc, int(int, FILE*))                                  \
  each(fwrite, write_items)                                    \
  each(fwrite_unlocked, write_items)                           \
  each(longjmp, void(void*, int))                              \
  each(_longjmp, void(void*, int))                             \
  each(siglongjmp, void(void*, int))                           \
  each(__longjmp_chk, void(void*, int))                        \
  each(dlopen, void*(const char*, int))                        \
  each(dlclose, int(void*))                                    \
  each(dl_iterate_phdr, int(visit_module*, void*))
// clang-format on

#define KERNTIME_DECLARE(name, ...) \
  inline constinit next_definition<__VA_ARGS__> next_##name(#name);
KERNTIME_HOOKED(KERNTIME_DECLARE)
#undef KERNTIME_DECLARE

// dlsym waits for the loader's lock and discards the text that dlerror gave. So every definition is
// looked up before the program's first constructor, and none in the middle of its work.
inline void look_up_next_definitions() {
#define KERNTIME_LOOK_UP(name, ...) next_##name.address();
  KERNTIME_HOOKED(KERNTIME_LOOK_UP)
#undef KERNTIME_LOOK_UP
}

}  // namespace kerntime::recorder
