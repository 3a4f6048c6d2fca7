/*
 * Each rank sends ROUNDS messages of 8 bytes to the next one, and then does as its arguments say:
 *   hold FILE         every rank says "holding" and sleeps until FILE exists, and then sends as many again
 *   abort, exit, deadlock, system, fork, spawn   as below
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 5 };
static int rank, size;

static void go_round(void) {
  for (int round = 0; round < ROUNDS; round++) {
    double out = rank, in;
    MPI_Sendrecv(&out, 1, MPI_DOUBLE, (rank + 1) % size, 0, &in, 1, MPI_DOUBLE, (rank + size - 1) % size, 0, /* ring */
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

static void hold(const char *file) {
  printf("holding %d\n", (int)getpid());
  fflush(stdout);
  while (access(file, F_OK)) usleep(20000);
}

int main(int argc, char **argv) {
  MPI_Comm parent, children;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_get_parent(&parent);
  go_round();

  const char *then = argc > 1 ? argv[1] : "";
  if (!strcmp(then, "hold")) {
    hold(argv[2]);
    go_round();
  }
  /* Every rank has counted its messages before the last one ends the job. */
  if (!strcmp(then, "abort") || !strcmp(then, "exit")) MPI_Barrier(MPI_COMM_WORLD);
  if (!strcmp(then, "abort") && rank == size - 1) MPI_Abort(MPI_COMM_WORLD, 7);
  if (!strcmp(then, "exit") && rank == size - 1) exit(3);
  if (!strcmp(then, "deadlock")) MPI_Recv(NULL, 0, MPI_INT, (rank + 1) % size, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (!strcmp(then, "system") && system("true")) return 1;
  if (!strcmp(then, "fork")) {
    if (!fork()) exit(0);
    wait(NULL);
  }
  if (!strcmp(then, "spawn")) {
    for (int ranks = 1; ranks <= 2; ranks++) {
      MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, ranks, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE);
      MPI_Comm_disconnect(&children);
    }
  }
  if (parent != MPI_COMM_NULL) MPI_Comm_disconnect(&parent);

  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  if (rank == 0) printf("ring of %d\n", size);
  return 0;
}
