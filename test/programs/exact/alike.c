/* Calls that differ only in their function, their caller or their region. Each rank meets them in another order. */
#include <mpi.h>
#include <rankscope.h>

static void ask(void) {
  int (*const questions[])(MPI_Comm, int *) = {MPI_Comm_rank, MPI_Comm_size};
  int answer;
  for (int i = 0; i < 2; i++) questions[i](MPI_COMM_WORLD, &answer);
}

static void ask_twice(void) {
  ask();
  ask();
}

int main(int argc, char **argv) {
  const char *const outer[] = {"a", "a", "b", "b"}, *const inner[] = {"a", "b", "a", "b"};
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int step = 0; step < 4; step++) {
    int which = (step + rank) % 4;
    rankscope_begin(outer[which]);
    rankscope_begin(inner[which]);
    ask_twice();
    rankscope_end(inner[which]);
    rankscope_end(outer[which]);
  }
  return MPI_Finalize();
}
