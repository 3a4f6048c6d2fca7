/* Passes messages round a ring, inside regions whose names are markup. The first argument is the number of steps. */
#include <mpi.h>
#include <rankscope.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  static char out[64 * 1024], in[64 * 1024];
  int rank, size, steps = atoi(argv[1]);
  MPI_Init(&argc, &argv);
  if (steps == 0) return MPI_Finalize();
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  rankscope_begin("</script><img src=x onerror=alert(1)>");
  for (int step = 0; step < steps; step++) {
    MPI_Request requests[2];
    MPI_Irecv(in, sizeof in, MPI_CHAR, (rank + size - 1) % size, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, 1024 * (rank + 1), MPI_CHAR, (rank + 1) % size, 0, MPI_COMM_WORLD, &requests[1]); /* <b>sends</b> */
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  rankscope_end("</script><img src=x onerror=alert(1)>");

  rankscope_begin("agree");
  for (int step = 0; step < 7; step++) MPI_Barrier(MPI_COMM_WORLD);
  rankscope_end("agree");
  rankscope_add("<!--<script>", 10 + rank);
  return MPI_Finalize();
}
