/* Two ranks use each kind of call that another tool's format treats in a way of its own. */
#include <mpi.h>
#include <rankscope.h>

static char out[400000], in[400000];

static void ring(int other) {
  MPI_Request requests[2];
  MPI_Irecv(in, 10000, MPI_CHAR, other, 1, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(out, 4096, MPI_CHAR, other, 1, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); /* ring's wait */
}

static void one_way(int rank) {
  for (int i = 0; i < 10; i++) {
    int source = i < 3 ? MPI_ANY_SOURCE : 0;
    if (rank == 0) MPI_Send(out, i % 2 ? 1000 : 200, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    if (rank == 1 && i == 9) MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Recv(in, 8000, MPI_CHAR, source, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  one_way(rank);
  for (int step = 0; step < 5; step++) {
    rankscope_begin("step");
    rankscope_begin("halo");
    ring(1 - rank);
    rankscope_end("halo");
    MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    rankscope_add("cells", 100);
    rankscope_reset("cells");
    rankscope_region_sum("points", 7);
    rankscope_end("step");
  }
  MPI_Sendrecv(out, 200, MPI_CHAR, 1 - rank, 2, in, 999, MPI_CHAR, 1 - rank, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Bcast(out, 300000, MPI_CHAR, 0, MPI_COMM_WORLD);
  MPI_Gather(out, 40, MPI_CHAR, in, 40, MPI_CHAR, 1, MPI_COMM_WORLD);
  MPI_Alltoall(out, 25, MPI_INT, in, 25, MPI_INT, MPI_COMM_WORLD);
  /* There is no rank 7, so this call fails. */
  MPI_Ssend(out, 1, MPI_CHAR, 7, 0, MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
