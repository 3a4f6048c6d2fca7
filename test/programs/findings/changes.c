/*
 * changes work SOLVE OUTPUT PACK BALANCED    a solver whose parts take this share of their usual time
 * changes halo|allreduce|alltoall|bcast|pingpong    programs that a slow network holds back
 * changes master    polls and wildcards, which a replay cannot follow
 * changes steps    millions of calls, and no flaw
 */
#include "pause.h"
#include <mpi.h>
#include <rankscope.h>
#include <stdlib.h>
#include <string.h>

enum { steps = 40, count = 1 << 17 };
static int rank, size;
static double out[count], in[count];
#define WORLD MPI_COMM_WORLD

__attribute__((noinline)) static void solve(double seconds) { compute_for_cpu_seconds(seconds); }
__attribute__((noinline)) static void output(double seconds) { compute_for_cpu_seconds(seconds); }
__attribute__((noinline)) static void pack(double seconds) { compute_for_cpu_seconds(seconds); }

/* Rank 0 has most of `solve`, and sets the pace. Only the others call `output`. */
static void work(double solving, double writing, double packing, int balanced) {
  for (int step = 0; step < steps; step++) {
    double of_first = 0.0231 * solving, of_others = 0.0043 * solving + 0.0061 * writing;
    if (balanced) {
      solve((of_first + (size - 1) * of_others) / size);
    } else {
      solve(rank == 0 ? of_first : 0.0043 * solving);
      if (rank > 0) output(0.0061 * writing);
    }
    rankscope_begin("packing");
    pack(0.0083 * packing);
    rankscope_end("packing");
    MPI_Allreduce(MPI_IN_PLACE, out, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  }
}

static void communicate(const char *pattern) {
  int next = (rank + 1) % size, previous = (rank + size - 1) % size;
  for (int step = 0; step < steps / 2; step++) {
    pause_for(0.01);
    if (!strcmp(pattern, "halo"))
      MPI_Sendrecv(out, count, MPI_DOUBLE, next, 0, in, count, MPI_DOUBLE, previous, 0, WORLD, MPI_STATUS_IGNORE);
    if (!strcmp(pattern, "allreduce")) MPI_Allreduce(out, in, count, MPI_DOUBLE, MPI_SUM, WORLD);
    if (!strcmp(pattern, "alltoall")) MPI_Alltoall(out, count / size, MPI_DOUBLE, in, count / size, MPI_DOUBLE, WORLD);
    if (!strcmp(pattern, "bcast")) MPI_Bcast(out, count, MPI_DOUBLE, step % size, WORLD);
    for (int turn = 0; turn < 2 && !strcmp(pattern, "pingpong"); turn++) {
      if (rank == turn) MPI_Send(out, count / 2, MPI_DOUBLE, 1 - turn, 0, WORLD);
      if (rank == 1 - turn) MPI_Recv(in, count / 2, MPI_DOUBLE, turn, 0, WORLD, MPI_STATUS_IGNORE);
    }
  }
}

static void master(void) {
  for (int left = steps * (rank == 0 ? size - 1 : 1); left > 0; left--) {
    int found = rank > 0;
    while (!found) MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &found, MPI_STATUS_IGNORE);
    if (rank == 0) MPI_Recv(in, 1, MPI_DOUBLE, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank > 0) pause_for(0.002);
    if (rank > 0) MPI_Send(out, 1, MPI_DOUBLE, 0, 0, WORLD);
  }
}

static void many_steps(void) {
  for (int step = 0; step < 500000; step++) {
    MPI_Request requests[2];
    MPI_Irecv(in, 1, MPI_DOUBLE, (rank + size - 1) % size, 0, WORLD, &requests[0]);
    MPI_Isend(out, 1, MPI_DOUBLE, (rank + 1) % size, 0, WORLD, &requests[1]);
    compute_for(3000);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  if (argc > 5) work(atof(argv[2]), atof(argv[3]), atof(argv[4]), atoi(argv[5]));
  else if (!strcmp(argv[1], "steps")) many_steps();
  else if (!strcmp(argv[1], "master")) master();
  else communicate(argv[1]);
  MPI_Finalize();
  return 0;
}
