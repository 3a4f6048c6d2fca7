/* Small programs for the trace, chosen by the first argument. */
#include <mpi.h>
#include <pthread.h>
#include <rankscope.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank, size, rounds;

static void ring(int tag) {
  for (int round = 0, got; round < rounds; round++)
    MPI_Sendrecv(&round, 1, MPI_INT, (rank + 1) % size, tag, &got, 1, MPI_INT, (rank + size - 1) % size, tag,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void *ring_in_thread(void *tag) { return ring(*(int *)tag), NULL; }

static void threads(void) {
  pthread_t others[2];
  int tags[] = {1, 2};
  for (int i = 0; i < 2; i++) pthread_create(others + i, NULL, ring_in_thread, tags + i);
  for (int i = 0; i < 2; i++) pthread_join(others[i], NULL);
}

static void poll_twice(void) {
  int flag;
  for (int round = 0; round < rounds; round++) {
    MPI_Iprobe(MPI_ANY_SOURCE, 98, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    MPI_Iprobe(MPI_ANY_SOURCE, 99, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
  }
}

static void regions(void) {
  rankscope_begin("step");
  poll_twice();
  rankscope_begin("halo");
  if (rank == 0) usleep(100000);
  MPI_Barrier(MPI_COMM_WORLD);
  rankscope_end("halo");
  rankscope_end("step");
}

/* Rank 0 polls and is killed, long after the others have begun to wait for it. */
static void killed(void) {
  ring(0);
  if (rank > 0) MPI_Recv(NULL, 0, MPI_INT, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  usleep(300000);
  poll_twice();
  raise(SIGKILL);
}

int main(int argc, char **argv) {
  int threaded = !strcmp(argv[1], "threads"), provided;
  MPI_Init_thread(&argc, &argv, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  rounds = atoi(argv[2]);
  if (threaded) threads();
  if (!strcmp(argv[1], "ring")) ring(0);
  if (!strcmp(argv[1], "regions")) regions();
  if (!strcmp(argv[1], "killed")) killed();
  MPI_Finalize();
  return 0;
}
