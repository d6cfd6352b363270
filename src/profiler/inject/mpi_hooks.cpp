#include "inject/mpi_hooks.hpp"

#include "base/strings.hpp"
#include "inject/redirect.hpp"
#include "inject/thread_log.hpp"

namespace kerntime::recorder {
namespace {

// An error handler may throw or jump out of a call, so no flag can say that the call is still open.
// It is for as long as its return address is still on the stack.
struct open_call {
  address return_place;
  address returns_to;
};
constinit thread_local open_call outermost{};

address time_call(const redirection& hook, const call_words& words) {
  const call_site site = caller();
  if (!attached() || is_inside_mpi(site)) return hook.forward(words);
  const nanos began = now();
  const address return_place = site.frame + sizeof(address);
  outermost = {return_place, word_at(return_place)};
  const address status = hook.forward(words);
  outermost = {};
  const nanos ended = now();
  const entry_guard guard;
  if (!guard || (!is_traced(began) && !is_traced(ended))) return status;
  if (thread_log* log = thread_log::current()) log->write_span(span_type::mpi, began, ended);
  return status;
}

redirection::handler* mpi_handler_for(std::string_view name) {
  if (name.starts_with("PMPI_")) name.remove_prefix(1);  // what Fortran's bindings call
  if (!name.starts_with("MPI_")) return nullptr;
  name.remove_prefix(4);
  if (name.ends_with("_c")) name.remove_suffix(2);  // MPI 4's forms for large counts
  const bool waits = is_one_of(name, {"Allgather",
                                      "Allgatherv",
                                      "Allreduce",
                                      "Alltoall",
                                      "Alltoallv",
                                      "Alltoallw",
                                      "Barrier",
                                      "Bcast",
                                      "Cart_create",
                                      "Comm_create",
                                      "Comm_dup",
                                      "Comm_split",
                                      "Comm_split_type",
                                      "Exscan",
                                      "File_close",
                                      "File_open",
                                      "File_read_all",
                                      "File_read_at_all",
                                      "File_write_all",
                                      "File_write_at_all",
                                      "Finalize",
                                      "Gather",
                                      "Gatherv",
                                      "Init",
                                      "Init_thread",
                                      "Mprobe",
                                      "Mrecv",
                                      "Neighbor_allgather",
                                      "Neighbor_alltoall",
                                      "Neighbor_alltoallv",
                                      "Probe",
                                      "Recv",
                                      "Reduce",
                                      "Reduce_scatter",
                                      "Reduce_scatter_block",
                                      "Scan",
                                      "Scatter",
                                      "Scatterv",
                                      "Send",
                                      "Sendrecv",
                                      "Sendrecv_replace",
                                      "Ssend",
                                      "Wait",
                                      "Waitall",
                                      "Waitany",
                                      "Waitsome",
                                      "Win_allocate",
                                      "Win_create",
                                      "Win_fence",
                                      "Win_free"});
  return waits ? time_call : nullptr;
}

}  // namespace

bool hook_mpi(const elf_image& library) {
  if (!library.exports("MPI_Init")) return false;
  redirect_exports(library, mpi_handler_for);
  return true;
}

bool is_inside_mpi(call_site site) {
  constexpr address deepest_call = 1 << 20;  // anything further off is on another stack
  if (outermost.return_place == 0) return false;
  const address depth = outermost.return_place - sizeof(address) - site.frame;
  if (depth == 0 || depth > deepest_call || word_at(outermost.return_place) != outermost.returns_to)
    outermost = {};
  return outermost.return_place != 0;
}

}  // namespace kerntime::recorder
