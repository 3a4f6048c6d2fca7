/* Two ranks. Five messages reach rank 1 before it asks for them. Fails if its thread level has been lowered. */
#include <mpi.h>

int main(int argc, char **argv) {
  int provided, level, rank, value = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int turn = 0; turn < 6; turn++) {
    if (rank == 0) MPI_Send(&value, 1, MPI_INT, 1, turn, MPI_COMM_WORLD);
    else MPI_Recv(&value, 1, MPI_INT, 0, 5 - turn, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Query_thread(&level);
  MPI_Finalize();
  return level != provided;
}
