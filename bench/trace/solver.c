/* The calls of a typical solver, without its work. Usage: solver CALLS, where CALLS is over all ranks. */
#include <mpi.h>
#include <stdlib.h>

enum { FACES = 4, CALLS_PER_STEP = 2 * FACES + 1 + 3 + 1 + 1 };

int main(int argc, char **argv) {
  int rank, size;
  static double out[FACES][32], in[FACES][32];
  MPI_Request requests[2 * FACES];
  MPI_Status statuses[2 * FACES];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int right = (rank + 1) % size, left = (rank + size - 1) % size;
  for (long step = 0; step * size * CALLS_PER_STEP < atol(argv[1]); step++) {
    for (int face = 0; face < FACES; face++)
      MPI_Irecv(in[face], 32, MPI_DOUBLE, face % 2 ? right : left, face, MPI_COMM_WORLD, &requests[face]);
    for (int face = 0; face < FACES; face++)
      MPI_Isend(out[face], 17 + step % 16, MPI_DOUBLE, face % 2 ? left : right, face, MPI_COMM_WORLD,
                &requests[FACES + face]);
    MPI_Waitall(2 * FACES, requests, statuses);
    MPI_Irecv(in[0], 32, MPI_DOUBLE, MPI_ANY_SOURCE, FACES, MPI_COMM_WORLD, requests);
    MPI_Send(out[0], 8, MPI_DOUBLE, right, FACES, MPI_COMM_WORLD);
    MPI_Wait(requests, statuses);
    MPI_Sendrecv(out[0], 1, MPI_DOUBLE, left, FACES + 1, in[0], 1, MPI_DOUBLE, right, FACES + 1, MPI_COMM_WORLD, statuses);
    MPI_Allreduce(out[0], in[0], 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
