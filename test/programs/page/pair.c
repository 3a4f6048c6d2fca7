/* Two ranks swap one int. Rank 0 comes late, so that rank 1's call and its message are wide in the timeline. */
#include <mpi.h>
#include <unistd.h>

int main(int argc, char **argv) {
  int rank, other;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) sleep(3);
  MPI_Sendrecv(&rank, 1, MPI_INT, 1 - rank, 7 + rank, &other, 1, MPI_INT, 1 - rank, 8 - rank, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  return MPI_Finalize();
}
