// An MPI program whose rank 1 has a longer kernel, timed with no wait on every rank. The ranks take
// turns on the GPU, since they may share one.
#include <mpi.h>

#include "../cases/cases.cuh"

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0, size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  warm_up();
  for (int turn = 0; turn < size; ++turn) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (turn != rank) continue;
    const double began = MPI_Wtime();
    spin<<<1, 1>>>(rank == 1 ? 2000 * ms : 50 * ms);
    const double seconds = MPI_Wtime() - began;
    cudaDeviceSynchronize();
    if (rank == 0) std::printf("kernel time: %.6f ms\n", 1e3 * seconds);
  }
  MPI_Finalize();
}
