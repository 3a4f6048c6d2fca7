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
  sleep(2);
  poll_twice();
  raise(SIGKILL);
}

/* For an even number of ranks: a message from each between two groups, and under MPI 4 another along a line. */
static void rare_forms(void) {
  MPI_Comm half, between;
  int got, sum;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 5, &between);
  MPI_Sendrecv(&rank, 1, MPI_INT, rank / 2, 0, &got, 1, MPI_INT, rank / 2, 0, between, MPI_STATUS_IGNORE);
  MPI_Bcast(&got, 1, MPI_INT, rank % 2 ? 0 : rank == 0 ? MPI_ROOT : MPI_PROC_NULL, between);
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, between);
#if MPI_VERSION >= 4
  MPI_Request request;
  MPI_Isendrecv(&rank, 1, MPI_INT, rank + 1 < size ? rank + 1 : MPI_PROC_NULL, 0, &got, 1, MPI_INT,
                rank > 0 ? rank - 1 : MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Allreduce_init(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
  for (int round = 0; round < rounds; round++) {
    if (rank == round % size) usleep(30000);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&request);
#endif
}

static void delay_rank_1(void) { usleep(rank == 1 ? 100000 : 0); }

/* For two ranks. The second comes late to a window's making, a fence, the end of an epoch, and its freeing. */
static void window(void) {
  static int shared[64];
  int other = 1 - rank;
  MPI_Win win;
  MPI_Group world, partner;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_incl(world, 1, &other, &partner);
  delay_rank_1();
  MPI_Win_create(shared, sizeof shared, sizeof *shared, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  MPI_Win_fence(0, win);
  MPI_Put(&rank, 1, MPI_INT, other, 0, 1, MPI_INT, win);
  delay_rank_1();
  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  MPI_Win_post(partner, 0, win);
  MPI_Win_start(partner, 0, win);
  delay_rank_1();
  MPI_Win_complete(win);
  MPI_Win_wait(win);
  delay_rank_1();
  MPI_Win_free(&win);
}

/* As Python's exit handlers do, it marks a region and calls MPI long after Finalize. */
static void afterwards(void) {
  int finalized;
  usleep(20000);
  MPI_Finalized(&finalized);
  usleep(20000);
  rankscope_begin("clean up");
  rankscope_end("clean up");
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
  if (!strcmp(argv[1], "rare")) rare_forms();
  if (!strcmp(argv[1], "window")) window();
  if (!strcmp(argv[1], "killed")) killed();
  MPI_Finalize();
  if (!strcmp(argv[1], "ring")) afterwards();
  return 0;
}
