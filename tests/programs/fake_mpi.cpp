// Stands in for an MPI of RANKS ranks, whose calls take 20 ms for each rank but the first.
#include <unistd.h>

extern "C" {

int MPI_Init(int* /*count*/, char*** /*arguments*/) { return 0; }
int MPI_Barrier(int /*group*/) { return 0; }
int PMPI_Wait(void* /*request*/, void* /*status*/) { return usleep(20000 * (RANKS - 1)); }

// With no place for the result, it throws, as a program's own error handler may.
int MPI_Allreduce_c(const int* mine, int* sum, long count, int /*type*/, int /*how*/,
                    int /*group*/) {
  if (sum == nullptr) throw int{13};
  usleep(20000 * (RANKS - 1));
  *sum = *mine * RANKS * static_cast<int>(count);
  return 0;
}
}
