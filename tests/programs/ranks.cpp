// An MPI program whose rank 2 has more to do. Every rank times it with clock(); rank 0 prints.
// Given an argument, rank 2 dies.
#include <mpi.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <thread>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0, size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  const std::clock_t began = std::clock();
  std::this_thread::sleep_for(std::chrono::milliseconds(rank == 2 ? 700 : 100));
  const double seconds = static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC;
  if (rank == 0) std::printf("elapsed time: %.6f s\n", seconds);
  if (argc > 1 && rank == 2) std::raise(SIGKILL);

  MPI_Comm all = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &all);
  // Sendrecv has the most parameters of any call that the recorder passes on.
  int left = -1, sum = 0;
  MPI_Status status;
  MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 7, &left, 1, MPI_INT, MPI_ANY_SOURCE, 7,
               MPI_COMM_WORLD, &status);
  MPI_Allreduce(&left, &sum, 1, MPI_INT, MPI_SUM, all);
  MPI_Finalize();
  return status.MPI_SOURCE == left && sum == size * (size - 1) / 2 ? 0 : 1;
}
