#include <mpi.h>

int from_c(void) {
  return MPI_Barrier(MPI_COMM_WORLD) + 1; /* the barrier */
}
