/*
 * flaws NAME [fixed]
 *
 * Small programs with one flaw each, and with `fixed` their twins without it. Work is a sleep wherever the flaw allows,
 * so that they behave alike on a loaded machine.
 */
#include "pause.h"
#include <mpi.h>
#include <string.h>

enum { steps = 4, many = 100000 };
static const double work = 0.08;
static int rank, size, fixed, value, values[many];
#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static void imbalance(void) {
  for (int step = 0; step < steps; step++) {
    pause_for(fixed ? work : rank == 1 ? 2 * work : work / 2);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, WORLD); /* flaw load-imbalance */
  }
}

/* Both ranks have the same work, but rank 0 cannot start until rank 1 has finished. */
static void late_sender(void) {
  if (rank == 1 && !fixed) pause_for(steps * work);
  if (rank == 1) MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD);
  if (rank == 0) MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, IGNORE); /* flaw late-sender */
  if (rank == 0 || fixed) pause_for(steps * work);
}

static void late_receiver(void) {
  if (rank == 1 && !fixed) pause_for(steps * work);
  if (rank == 0) MPI_Ssend(&value, 1, MPI_INT, 1, 0, WORLD); /* flaw late-receiver */
  if (rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, IGNORE);
  if (rank == 0 || fixed) pause_for(steps * work);
}

/* The ranks of the second half are meant to run on a host of their own. */
static void slow_host(void) {
  for (int step = 0; step < steps; step++) {
    pause_for(!fixed && rank >= size / 2 ? 3 * work : work);
    MPI_Barrier(WORLD); /* flaw slow-host */
  }
}

static void root_bottleneck(void) {
  for (int step = 0; step < steps; step++) {
    pause_for(fixed ? work : rank == 0 ? 2 * work : 0);
    MPI_Bcast(&value, 1, MPI_INT, 0, WORLD); /* flaw root-bottleneck */
  }
}

static void small_messages(void) {
  int each = fixed ? many : 1;
  for (int at = 0; at < steps * many; at += each) {
    if (rank == 0) MPI_Send(&values[at % many], each, MPI_INT, 1, 0, WORLD); /* flaw small-messages */
    if (rank == 1) MPI_Recv(&values[at % many], each, MPI_INT, 0, 0, WORLD, IGNORE);
  }
}

/* A solver that asks whether it has converged after every iteration, or after every `many`. */
static void frequent_collectives(void) {
  double until = now() + steps * work;
  for (int done = 0; !done;) {
    for (int iteration = 0; iteration < (fixed ? many : 1); iteration++) done = now() > until;
    MPI_Allreduce(MPI_IN_PLACE, &done, 1, MPI_INT, MPI_MAX, WORLD); /* flaw frequent-collectives */
  }
}

static void busy_polling(void) {
  MPI_Request request;
  if (rank == 1) pause_for(steps * work);
  if (rank == 1) MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD);
  if (rank != 0) return;
  MPI_Irecv(&value, 1, MPI_INT, 1, 0, WORLD, &request);
  for (int done = 0; !done;) {
    if (fixed) pause_for(work / 8);
    MPI_Test(&request, &done, IGNORE); /* flaw busy-polling */
  }
}

/* The flaw is in how it is launched. */
static void compute(void) {
  struct timespec used;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  for (double until = used.tv_sec + 1e-9 * used.tv_nsec + 2 * work; used.tv_sec + 1e-9 * used.tv_nsec < until;)
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
}

static void leaks(void) {
  for (int step = 0; step < steps; step++) {
    MPI_Request request;
    MPI_Comm copy;
    MPI_Datatype pair;
    MPI_Isend(&value, 1, MPI_INT, 1 - rank, 0, WORLD, &request); /* flaw leaked-requests */
    MPI_Recv(&values[0], 1, MPI_INT, 1 - rank, 0, WORLD, IGNORE);
    MPI_Comm_dup(WORLD, &copy);             /* flaw leaked-communicators */
    MPI_Type_contiguous(2, MPI_INT, &pair); /* flaw leaked-types */
    if (rank == 1) MPI_Send(&value, 1, MPI_INT, 0, 1, WORLD); /* flaw unreceived-messages */
    if (!fixed) continue;
    if (rank == 0) MPI_Recv(&values[0], 1, MPI_INT, 1, 1, WORLD, IGNORE);
    MPI_Wait(&request, IGNORE);
    MPI_Comm_free(&copy);
    MPI_Type_free(&pair);
  }
  MPI_Barrier(WORLD);
}

static const struct {
  const char *name;
  void (*run)(void);
} programs[] = {
    {"load-imbalance", imbalance},
    {"late-sender", late_sender},
    {"late-receiver", late_receiver},
    {"slow-host", slow_host},
    {"root-bottleneck", root_bottleneck},
    {"small-messages", small_messages},
    {"frequent-collectives", frequent_collectives},
    {"busy-polling", busy_polling},
    {"compute", compute},
    {"leaks", leaks},
};

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  fixed = argc > 2;
  for (size_t i = 0; i < sizeof programs / sizeof *programs; i++)
    if (!strcmp(argv[1], programs[i].name)) programs[i].run();
  MPI_Finalize();
  return 0;
}
