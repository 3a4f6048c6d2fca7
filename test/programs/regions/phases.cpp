// See phases.c. The guards here outlive their names, and one is left by an exception.
#include <mpi.h>
#include <rankscope.h>

#include <string>

static void exchange(int rank, int step) {
  rankscope::Region halo("halo");
  int out[100] = {0}, in[100];
  MPI_Sendrecv(out, 100, MPI_INT, 1 - rank, 0, in, 100, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  rankscope_region_sum("cells", 10);
  rankscope_region_max("widest", rank - 5 - step);
  throw step;
}

int main(int argc, char **argv) {
  int rank;
  double mine = 1, sum;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int step = 0; step < 3; step++) {
    rankscope::Region whole("step");
    try {
      exchange(rank, step);
    } catch (int) {
      rankscope_add("flops", 5000000000);
    }
    rankscope::Region solve(("solve " + std::to_string(step % 2)).c_str());
    MPI_Allreduce(&mine, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  rankscope_add("queue", 7);
  rankscope_add("queue", -3);
  rankscope_reset("queue");
  rankscope_add("queue", 5);
  rankscope_reset("never");
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}
