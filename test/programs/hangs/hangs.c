/* Ways to hang, and to seem to. The first argument names one. Each rank prints its process id. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
enum { LARGE = 1 << 20, FOREVER = 120 };
static int rank, size, value, data[LARGE];

static void send_send(void) {
  MPI_Send(data, LARGE, MPI_INT, 1 - rank, 7, WORLD); /* at:sends */
  MPI_Recv(data, LARGE, MPI_INT, 1 - rank, 7, WORLD, MPI_STATUS_IGNORE);
}

static void receive_receive(void) {
  MPI_Request request;
  MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 7, WORLD, &request); /* at:posts */
  MPI_Wait(&request, MPI_STATUS_IGNORE);                       /* at:waits */
  MPI_Send(&value, 1, MPI_INT, 1 - rank, 7, WORLD);
}

/* The ring is made of ranks 1 to 8, on a communicator that numbers them backwards. */
static void ring(void) {
  MPI_Comm members;
  int inside = rank >= 1 && rank <= 8, place;
  MPI_Comm_split(WORLD, inside, -rank, &members);
  MPI_Comm_rank(members, &place);
  if (inside) MPI_Recv(&value, 1, MPI_INT, (place + 1) % 8, 0, members, MPI_STATUS_IGNORE); /* at:ring */
  if (rank == 0) MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Barrier(WORLD);
}

static void wrong_tag(void) {
  for (int step = 0; step < 3; step++) {
    if (rank == 0) MPI_Send(&value, 1, MPI_INT, 1, step < 2 ? 42 : 41, WORLD);
    if (rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 42, WORLD, MPI_STATUS_IGNORE); /* at:tag */
  }
}

static void mismatch(void) {
  if (rank == 1) MPI_Bcast(&value, 1, MPI_INT, 0, WORLD); /* at:mismatch */
  else MPI_Barrier(WORLD);
}

static void skip(void) {
  for (int step = 0; step < 3; step++) {
    if (rank != 2 || step < 2) MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, WORLD);
  }
}

static void nap(void) {
  MPI_Bcast(&value, 1, MPI_INT, 0, WORLD); /* at:last */
  if (rank == 1) sleep(FOREVER);
  MPI_Barrier(WORLD);
}

static void fail(void (*end)(void)) {
  MPI_Bcast(&value, 1, MPI_INT, 0, WORLD); /* at:before */
  if (rank == 1) {
    usleep(400000);
    end();
  }
  MPI_Barrier(WORLD);
}
static void fault(void) { raise(SIGSEGV); }
static void give_up(void) { MPI_Abort(WORLD, 17); }
static void crash(void) { fail(fault); }
static void aborts(void) { fail(give_up); }

/* The last rank is the slow one. The second argument is the number of steps. */
static int steps = FOREVER * 5;
static void slow(void) {
  for (int step = 0; step < steps; step++) {
    if (rank == size - 1) usleep(200000);
    MPI_Allreduce(MPI_IN_PLACE, data, 256, MPI_INT, MPI_SUM, WORLD); /* at:slow */
  }
}

/* Rank 1 has sent its part, and so only seems to be in a cycle with rank 0. Rank 2 is the late one. */
static void matched(void) {
  MPI_Request requests[3] = {MPI_REQUEST_NULL};
  MPI_Status statuses[3];
  if (rank == 0) {
    MPI_Irecv(&data[0], 1, MPI_INT, 1, 0, WORLD, &requests[1]);
    MPI_Irecv(&data[1], 1, MPI_INT, 2, 0, WORLD, &requests[2]);
    MPI_Waitall(3, requests, statuses);
  }
  if (rank == 1) MPI_Sendrecv(&value, 1, MPI_INT, 0, 0, data, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  if (rank == 2) sleep(FOREVER);
}

static void *send_late(void *unused) {
  sleep(FOREVER);
  MPI_Send(&value, 1, MPI_INT, 1, 0, WORLD);
  return unused;
}

static void threads(void) {
  pthread_t sender;
  if (rank == 0) pthread_create(&sender, NULL, send_late, NULL);
  MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
}

static void polls(void) {
  MPI_Request request;
  int done = 0;
  MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 0, WORLD, &request);
  while (!done) {
    usleep(1000);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  }
}

static const struct {
  const char *name;
  void (*play)(void);
} scenarios[] = {
    {"sends", send_send}, {"receives", receive_receive}, {"ring", ring},       {"tag", wrong_tag}, {"mismatch", mismatch},
    {"skip", skip},       {"asleep", nap},               {"crash", crash},     {"abort", aborts},  {"slow", slow},
    {"matched", matched}, {"threads", threads},          {"polls", polls},
};

int main(int count, char **words) {
  int provided, threaded = strcmp(words[1], "threads") == 0;
  alarm(FOREVER);
  if (count > 2) steps = atoi(words[2]);
  MPI_Init_thread(&count, &words, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  printf("pid %d\n", (int)getpid());
  fflush(stdout);
  MPI_Barrier(WORLD);
  for (size_t index = 0; index < sizeof scenarios / sizeof *scenarios; index++) {
    if (strcmp(words[1], scenarios[index].name) == 0) scenarios[index].play();
  }
  return MPI_Finalize(); /* at:finalize */
}
