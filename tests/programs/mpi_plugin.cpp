extern "C" {

int MPI_Barrier(int);
int MPI_Allreduce_c(const int*, int*, long, int, int, int);

// A tail call, so the return address that MPI sees is in a module that has no MPI.
int add_up(int* sum) {
  static const int mine = 7;
  return MPI_Allreduce_c(&mine, sum, 1, 0, 0, 0);
}

void* barrier_address() { return reinterpret_cast<void*>(&MPI_Barrier); }
}
