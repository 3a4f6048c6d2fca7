/* Each rank works on an item and hands it on. Rank 2 also does something slow, early in its turn, before a local call. */
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
  int rank, size, item = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int step = 0; step < atoi(argv[1]); step++) {
    if (rank > 0) MPI_Recv(&item, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* before the delay */
    if (rank == 2) usleep(60000);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    usleep(1000);
    if (rank < size - 1) MPI_Send(&item, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD); /* after the delay */
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
