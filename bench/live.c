/* Prints the nanoseconds per call of messages to itself, which leave the other core to whoever is watching. */
#include <mpi.h>
#include <stdio.h>

enum { BATCH = 10000, SECONDS = 2 };

int main(int count, char **words) {
  double sent = 0, received, calls = 0;
  MPI_Request request;
  MPI_Init(&count, &words);
  double start = MPI_Wtime();
  while (MPI_Wtime() - start < SECONDS) {
    for (int i = 0; i < BATCH; i++) {
      MPI_Irecv(&received, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request);
      MPI_Send(&sent, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    calls += 3 * BATCH;
  }
  printf("%f\n", 1e9 * (MPI_Wtime() - start) / calls);
  return MPI_Finalize();
}
