// Corners of a process in which a hook could do harm. Each prints the same recorded as alone.
#include <dlfcn.h>
#include <fcntl.h>
#include <printf.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <thread>
#include <vector>

#include "scenarios.hpp"

#define FOUR(statement) statement statement statement statement

extern "C" [[gnu::weak]] int MPI_Barrier(int);

namespace {

std::atomic<bool> stop{false};
std::atomic<bool> wrappers_are_patched{false};

[[gnu::always_inline]] inline void read_clock() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
}

// A large program reads the clock in many places.
void read_in_many_places() { FOUR(FOUR(FOUR(FOUR(FOUR(read_clock(););););)); }

void wrong_timer() {
  const std::clock_t start = std::clock();
  usleep(30000);
  std::fprintf(stderr, "save took %f s\n",
               static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
}

class busy_threads {
 public:
  explicit busy_threads(int count) {
    for (int i = 0; i < count; ++i) {
      threads_.emplace_back([] {
        while (!stop) read_in_many_places();
      });
    }
  }
  ~busy_threads() { stop = true; }

 private:
  std::vector<std::jthread> threads_;
};

// Below a page that faults, so that an overflow does not go unnoticed.
char* guarded_stack(std::size_t bytes) {
  const auto page = static_cast<std::size_t>(getpagesize());
  auto* memory = static_cast<char*>(
      mmap(nullptr, page + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(memory, page, PROT_NONE);
  return memory + page;
}

void keeps_dlerror() {
  if (dlopen("libabsent.so", RTLD_NOW) != nullptr) std::abort();
  std::fputs("cannot load: ", stdout);
  std::time(nullptr);
  const char* reason = dlerror();
  std::printf("%d ", std::clock() >= 0 ? 1 : 0);
  std::puts(reason);
}

void keeps_errno() {
  int changed = 0;
  for (int i = 0; i < 20000; ++i) {  // enough to fill several of the spool's blocks
    errno = 1234;
    read_clock();
    changed += errno != 1234 ? 1 : 0;
  }
  errno = EACCES;
  std::printf("changed %d times; %s\n", changed, std::strerror(errno));
}

void constructor_waits_for_a_thread() {
  std::puts(dlopen("libpool.so", RTLD_NOW) != nullptr ? "loaded" : dlerror());
}

void forks_beside_threads() {
  constexpr int children = 3000, at_once = 100;
  const busy_threads others(3);
  int hung = 0;
  for (int i = 1; i <= children; ++i) {
    // The raw call runs no handlers of pthread_atfork's.
    if ((i % 2 == 0 ? fork() : syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)) == 0) {
      alarm(20);
      read_clock();
      _exit(0);
    }
    for (int status = 0; i % at_once == 0 && wait(&status) > 0;) hung += status != 0 ? 1 : 0;
  }
  std::printf("%d of %d children failed\n", hung, children);
}

void forks_without_handlers() {
  std::time(nullptr);
  if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) {
    wrong_timer();
    _exit(0);
  }
  wait(nullptr);
  wrong_timer();
}

void use_hooks_briefly() {
  for (int i = 0; i < 5000; ++i) read_clock();
  if (write(1, "handled 1\n", 10) != 10) std::abort();
}

void small_stacks() {
  // What the kernel asks for, and 720 bytes.
  const std::size_t size = std::max(getauxval(AT_MINSIGSTKSZ), 2048UL) + 720;
  const stack_t stack{guarded_stack(size), 0, size};
  struct sigaction action {};
  action.sa_handler = [](int) { use_hooks_briefly(); };
  action.sa_flags = SA_ONSTACK;
  if (sigaltstack(&stack, nullptr) != 0 || sigaction(SIGUSR1, &action, nullptr) != 0) std::abort();
  std::raise(SIGUSR1);

  ucontext_t caller{}, coroutine{};
  getcontext(&coroutine);
  coroutine.uc_stack = {guarded_stack(1024), 0, 1024};
  coroutine.uc_link = &caller;
  makecontext(&coroutine, use_hooks_briefly, 0);
  swapcontext(&caller, &coroutine);
}

sigjmp_buf give_up;

void jumps_out_of_reads() {
  std::signal(SIGALRM, [](int) { siglongjmp(give_up, 1); });
  static std::atomic<int> tries{200};
  sigsetjmp(give_up, 1);
  if (--tries > 0) {
    ualarm(200, 0);
    for (;;) read_in_many_places();
  }
  wrong_timer();
}

ucontext_t resume;

void switches_out_of_reads() {
  std::signal(SIGALRM, [](int) { setcontext(&resume); });
  static std::atomic<int> tries{200};
  getcontext(&resume);
  if (--tries > 0) {
    ualarm(200, 0);
    for (;;) read_clock();
  }
  wrong_timer();
}

void handlers_read_and_fork() {
  static std::atomic<int> ticks{0};
  std::signal(SIGALRM, [](int) {
    read_in_many_places();
    if (++ticks % 20 == 0 && fork() == 0) stop = true;  // the child returns into the hook
  });
  ualarm(2000, 2000);
  while (ticks < 200 && !stop) read_in_many_places();
  if (stop) _exit(0);
  ualarm(0, 0);
  int failed = 0;
  for (int status = 0; wait(&status) > 0;) failed += status != 0 ? 1 : 0;
  std::printf("%d children failed\n", failed);
}

void cancels_threads() {
  for (int i = 0; i < 100; ++i) {
    pthread_t thread{};
    const auto at_any_moment = [](void*) -> void* {
      pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);  // NOLINT
      for (;;) read_in_many_places();
    };
    pthread_create(&thread, nullptr, at_any_moment, nullptr);
    usleep(300);
    pthread_cancel(thread);
    pthread_join(thread, nullptr);
  }
  std::thread([] {  // a clock read is no cancellation point
    pthread_cancel(pthread_self());
    for (int i = 0; i < 20000; ++i) read_clock();
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
    std::puts("not cancelled");
  })
      .join();
}

void owns_every_descriptor() {
  int surprises = 0;
  {
    const busy_threads others(2);  // they end before the timer, which would count their CPU time
    for (int i = 0; i < 100000; ++i) {
      close(0);
      surprises += open("/dev/null", O_RDONLY) != 0 ? 1 : 0;
    }
  }
  const rlimit none_left{3, 3};
  setrlimit(RLIMIT_NOFILE, &none_left);
  std::thread(wrong_timer).join();
  std::printf("%d surprises\n", surprises);
}

// As UCX does, while it makes mmap jump to itself.
void patches_memory_calls() {
  std::thread([] {
    wrappers_are_patched = true;
    timeval time{};
    for (int i = 0; i < 20000; ++i) gettimeofday(&time, nullptr);
    wrappers_are_patched = false;
  }).join();
  std::puts("patched");
}

void reads_while_exiting() {
  static pthread_key_t key;
  pthread_key_create(&key, [](void*) { read_in_many_places(); });
  for (int i = 0; i < 200; ++i) std::thread([] { pthread_setspecific(key, &key); }).join();
  std::at_quick_exit(wrong_timer);
  std::quick_exit(3);
}

void probes_for_libraries() {
  std::printf("weak %d\n", MPI_Barrier != nullptr ? 1 : 0);
  for (const char* name : {"MPI_Init", "MPI_Allreduce", "cuptiSubscribe"})
    std::printf("%s %d\n", name, dlsym(RTLD_DEFAULT, name) != nullptr ? 1 : 0);
}

// Each plug-in has an MPI of its own, and jumps to it.
void loads_two_mpis() {
  for (const int binding : {RTLD_LAZY, RTLD_NOW}) {
    for (const char* name : {"libplugin_on_serial_mpi.so", "libplugin_on_slow_mpi.so"}) {
      void* plugin = dlopen(name, binding | RTLD_LOCAL);
      int sum = 0;
      const int status = reinterpret_cast<int (*)(int*)>(dlsym(plugin, "add_up"))(&sum);
      const auto pointer = reinterpret_cast<void* (*)()>(dlsym(plugin, "barrier_address"))();
      std::printf("sum %d, status %d, same address %d\n", sum, status,
                  pointer == dlsym(plugin, "MPI_Barrier") ? 1 : 0);
      dlclose(plugin);
    }
  }
}

void waits_as_fortran_does() {
  void* wait = dlsym(dlopen("libslow_mpi.so", RTLD_NOW), "PMPI_Wait");
  std::printf("status %d\n", reinterpret_cast<int (*)(void*, void*)>(wait)(nullptr, nullptr));
}

void mpi_throws() {
  void* plugin = dlopen("libplugin_on_serial_mpi.so", RTLD_NOW);
  try {
    reinterpret_cast<int (*)(int*)>(dlsym(plugin, "add_up"))(nullptr);
  } catch (int status) {
    std::printf("caught %d\n", status);
  }
  wrong_timer();
}

void loads_by_a_relative_path() {
  if (chdir("libraries") != 0) std::abort();
  void* library = dlopen("./libpool.so", RTLD_NOW);
  if (chdir("/") != 0) std::abort();
  reinterpret_cast<void (*)()>(dlsym(library, "timed_nap"))();
}

// Fiber libraries put a made-up return address at the top of a new stack.
[[gnu::noinline]] void in_a_fiber() {
  auto* frame = static_cast<std::uintptr_t*>(__builtin_frame_address(0));
  frame[1] = 0xdeaddeaddeaddead;
  read_clock();
  std::puts("fiber ran");
  std::exit(0);
}

void unloads_a_namespace() {
  for (int i = 0; i < 3; ++i) dlclose(dlmopen(LM_ID_NEWLM, "libm.so.6", RTLD_NOW));
  void* other = dlmopen(LM_ID_NEWLM, "libm.so.6", RTLD_NOW);
  dlclose(dlopen("libgreeter.so", RTLD_NOW));
  reinterpret_cast<void (*)()>(dlsym(dlopen("libpool.so", RTLD_NOW), "timed_nap"))();
  dlclose(other);
  wrong_timer();
}

void registers_a_conversion() {
  register_printf_specifier(
      'Y',
      [](FILE* stream, const printf_info*, const void* const*) {
        static int calls = 0;
        return std::fprintf(stream, "call %d", ++calls);
      },
      [](const printf_info*, std::size_t, int*, int*) { return 0; });
  read_clock();
  int (*volatile print)(const char*, ...) = std::printf;
  for (int i = 0; i < 2; ++i) print("%Y\n");
}

// Each path down the tree is a stack of its own.
[[gnu::noinline]] void descend(int depth) {
  read_clock();
  if (depth > 0) descend(depth - 1);
  read_clock();
  if (depth > 0) descend(depth - 1);
  read_clock();
}

void exits_by_system_call() { syscall(SYS_exit_group, 0); }

void recurses() { descend(13); }

}  // namespace

extern "C" void* mmap(void* place, std::size_t size, int rights, int flags, int file,
                      off_t offset) noexcept {
  if (wrappers_are_patched) std::abort();
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void*>(syscall(SYS_mmap, place, size, rights, flags, file, offset));
}

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {SCENARIO(keeps_dlerror),
                       SCENARIO(keeps_errno),
                       SCENARIO(constructor_waits_for_a_thread),
                       SCENARIO(forks_beside_threads),
                       SCENARIO(forks_without_handlers),
                       SCENARIO(small_stacks),
                       SCENARIO(jumps_out_of_reads),
                       SCENARIO(switches_out_of_reads),
                       SCENARIO(handlers_read_and_fork),
                       SCENARIO(cancels_threads),
                       SCENARIO(owns_every_descriptor),
                       SCENARIO(patches_memory_calls),
                       SCENARIO(reads_while_exiting),
                       SCENARIO(probes_for_libraries),
                       SCENARIO(loads_two_mpis),
                       SCENARIO(mpi_throws),
                       SCENARIO(loads_by_a_relative_path),
                       SCENARIO(in_a_fiber),
                       SCENARIO(unloads_a_namespace),
                       SCENARIO(registers_a_conversion),
                       SCENARIO(recurses),
                       SCENARIO(exits_by_system_call),
                       SCENARIO(waits_as_fortran_does)});
}
