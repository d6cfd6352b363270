// Times the MPI calls that can wait for other ranks. Without this, a rank that waits would look as
// busy as the one that it waits for.
//
// No MPI header is used, since the implementations' types differ. Every parameter of these
// functions is an integer or a pointer, and none has more than twelve, so each hook passes on
// twelve words; the callee ignores those that it does not take.

#include <cstdint>

#include "recorder/thread_log.hpp"

namespace kerntime::recorder {
namespace {

using word = std::uintptr_t;
using mpi_function = int(word, word, word, word, word, word, word, word, word, word, word, word);

constexpr int other_error = 16;

// A library that was loaded privately, as mpi4py is, finds MPI only among its own dependencies.
mpi_function* resolve(const char* name, void* caller) {
  const entry_guard guard;
  void* found = dlsym(RTLD_NEXT, name);
  Dl_info module{};
  if (found == nullptr && dladdr(caller, &module) != 0) {
    if (void* handle = dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD))
      found = dlsym(handle, name);
  }
  Dl_info own{};
  const bool is_this_hook = found != nullptr && dladdr(found, &module) != 0 &&
                            dladdr(reinterpret_cast<void*>(&resolve), &own) != 0 &&
                            module.dli_fbase == own.dli_fbase;
  return is_this_hook ? nullptr : reinterpret_cast<mpi_function*>(found);
}

template <class... Words>
int timed_call(std::atomic<mpi_function*>& real, const char* name, void* caller, Words... words) {
  if (real.load(std::memory_order_relaxed) == nullptr) real = resolve(name, caller);
  mpi_function* function = real.load(std::memory_order_relaxed);
  if (function == nullptr) return other_error;
  if (!attached() || this_thread.in_mpi) return function(words...);

  const nanos began = now();
  this_thread.in_mpi = true;
  const int status = function(words...);
  this_thread.in_mpi = false;
  const nanos ended = now();
  const entry_guard guard;
  if (!guard || (!within_window(began) && !within_window(ended))) return status;
  if (thread_log* log = thread_log::current()) log->write_span(span_type::mpi, began, ended);
  return status;
}

}  // namespace

#define KERNTIME_MPI_HOOK(name)                                                                   \
  KERNTIME_HOOK int MPI_##name(word a, word b, word c, word d, word e, word f, word g, word h,    \
                               word i, word j, word k, word l) {                                  \
    static constinit std::atomic<mpi_function*> real{nullptr};                                    \
    return timed_call(real, "MPI_" #name, __builtin_return_address(0), a, b, c, d, e, f, g, h, i, \
                      j, k, l);                                                                   \
  }

KERNTIME_MPI_HOOK(Allgather)
KERNTIME_MPI_HOOK(Allgatherv)
KERNTIME_MPI_HOOK(Allreduce)
KERNTIME_MPI_HOOK(Alltoall)
KERNTIME_MPI_HOOK(Alltoallv)
KERNTIME_MPI_HOOK(Alltoallw)
KERNTIME_MPI_HOOK(Barrier)
KERNTIME_MPI_HOOK(Bcast)
KERNTIME_MPI_HOOK(Cart_create)
KERNTIME_MPI_HOOK(Comm_create)
KERNTIME_MPI_HOOK(Comm_dup)
KERNTIME_MPI_HOOK(Comm_split)
KERNTIME_MPI_HOOK(Comm_split_type)
KERNTIME_MPI_HOOK(Exscan)
KERNTIME_MPI_HOOK(File_close)
KERNTIME_MPI_HOOK(File_open)
KERNTIME_MPI_HOOK(File_read_all)
KERNTIME_MPI_HOOK(File_read_at_all)
KERNTIME_MPI_HOOK(File_write_all)
KERNTIME_MPI_HOOK(File_write_at_all)
KERNTIME_MPI_HOOK(Finalize)
KERNTIME_MPI_HOOK(Gather)
KERNTIME_MPI_HOOK(Gatherv)
KERNTIME_MPI_HOOK(Init)
KERNTIME_MPI_HOOK(Init_thread)
KERNTIME_MPI_HOOK(Mprobe)
KERNTIME_MPI_HOOK(Mrecv)
KERNTIME_MPI_HOOK(Neighbor_allgather)
KERNTIME_MPI_HOOK(Neighbor_alltoall)
KERNTIME_MPI_HOOK(Neighbor_alltoallv)
KERNTIME_MPI_HOOK(Probe)
KERNTIME_MPI_HOOK(Recv)
KERNTIME_MPI_HOOK(Reduce)
KERNTIME_MPI_HOOK(Reduce_scatter)
KERNTIME_MPI_HOOK(Reduce_scatter_block)
KERNTIME_MPI_HOOK(Scan)
KERNTIME_MPI_HOOK(Scatter)
KERNTIME_MPI_HOOK(Scatterv)
KERNTIME_MPI_HOOK(Send)
KERNTIME_MPI_HOOK(Sendrecv)
KERNTIME_MPI_HOOK(Sendrecv_replace)
KERNTIME_MPI_HOOK(Ssend)
KERNTIME_MPI_HOOK(Wait)
KERNTIME_MPI_HOOK(Waitall)
KERNTIME_MPI_HOOK(Waitany)
KERNTIME_MPI_HOOK(Waitsome)
KERNTIME_MPI_HOOK(Win_allocate)
KERNTIME_MPI_HOOK(Win_create)
KERNTIME_MPI_HOOK(Win_fence)
KERNTIME_MPI_HOOK(Win_free)

}  // namespace kerntime::recorder
