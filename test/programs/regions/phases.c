/* Two ranks. The programs named `phases` mark the same regions, values and counters in four languages. */
#include <mpi.h>
#include <rankscope.h>
#include <stdio.h>

int main(int argc, char **argv) {
  int rank, out[100] = {0}, in[100];
  double mine = 1, sum;
  char name[16];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int step = 0; step < 3; step++) {
    rankscope_begin("step");
    rankscope_begin("halo");
    MPI_Sendrecv(out, 100, MPI_INT, 1 - rank, 0, in, 100, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    rankscope_region_sum("cells", 10);
    rankscope_region_max("widest", rank - 5 - step);
    rankscope_end("halo");
    sprintf(name, "solve %d", step % 2);
    rankscope_begin(name);
    MPI_Allreduce(&mine, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    rankscope_end(name);
    rankscope_add("flops", 5000000000);
    rankscope_end("step");
  }
  rankscope_add("queue", 7);
  rankscope_add("queue", -3);
  rankscope_reset("queue");
  rankscope_add("queue", 5);
  rankscope_reset("never");
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
