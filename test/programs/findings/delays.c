/*
 * delays PATTERN BYTES STEPS MILLISECONDS [moving]
 *
 * Repeats one pattern of communication. Before each step the last rank, or with `moving` each rank in turn, is held
 * up. Every rank prints the sum of its delays, which is how long each of the others had to wait for it.
 */
#include "pause.h"
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { parts = 4 };
static int rank, size, bytes, last, left, right;
static char *out, *in;
#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static void send_to_first(void) {
  if (rank == last) MPI_Send(out, bytes, MPI_BYTE, 0, 0, WORLD);
}

static void receive(void) {
  send_to_first();
  if (rank == 0) MPI_Recv(in, bytes, MPI_BYTE, last, 0, WORLD, IGNORE); /* in receive */
}

static void late_send(void) {
  if (rank == 0) MPI_Ssend(out, bytes, MPI_BYTE, last, 0, WORLD); /* in send */
  if (rank == last) MPI_Recv(in, bytes, MPI_BYTE, 0, 0, WORLD, IGNORE);
}

static void probe(void) {
  send_to_first();
  if (rank != 0) return;
  MPI_Probe(MPI_ANY_SOURCE, 0, WORLD, IGNORE); /* in probe */
  MPI_Recv(in, bytes, MPI_BYTE, last, 0, WORLD, IGNORE);
}

static void wait_one(void) {
  MPI_Request request;
  if (rank == last) MPI_Isend(out, bytes, MPI_BYTE, 0, 0, WORLD, &request);
  if (rank == 0) MPI_Irecv(in, bytes, MPI_BYTE, last, 0, WORLD, &request);
  if (rank == last) MPI_Wait(&request, IGNORE);
  if (rank == 0) MPI_Wait(&request, IGNORE); /* in wait */
}

static void poll_test(void) {
  MPI_Request request;
  send_to_first();
  if (rank != 0) return;
  MPI_Irecv(in, bytes, MPI_BYTE, last, 0, WORLD, &request);
  for (int done = 0; !done;) MPI_Test(&request, &done, IGNORE); /* in poll */
}

static void ping_pong(void) {
  if (rank == 0) MPI_Send(out, bytes, MPI_BYTE, last, 0, WORLD);
  if (rank == 0 || rank == last) MPI_Recv(in, bytes, MPI_BYTE, last - rank, 0, WORLD, IGNORE);
  send_to_first();
}

static void exchange(void) {
  MPI_Sendrecv(out, bytes, MPI_BYTE, right, 0, in, bytes, MPI_BYTE, left, 0, WORLD, IGNORE); /* in sendrecv */
}

/* Parts of a half, a quarter, ... of the bytes. */
static void post_parts(MPI_Request *requests) {
  for (int i = 0, at = 0; i < parts; at += bytes >> ++i) {
    MPI_Irecv(in + at, bytes >> (i + 1), MPI_BYTE, left, i, WORLD, &requests[i]);
    MPI_Isend(out + at, bytes >> (i + 1), MPI_BYTE, right, i, WORLD, &requests[parts + i]);
  }
}

static void wait_all(void) {
  MPI_Request requests[2 * parts];
  MPI_Status statuses[2 * parts];
  post_parts(requests);
  MPI_Waitall(2 * parts, requests, statuses); /* in waitall */
}

static void wait_each(void) {
  MPI_Request requests[2 * parts];
  post_parts(requests);
  for (int i = 0; i < 2 * parts; i++) MPI_Wait(&requests[i], IGNORE); /* in waiteach */
}

static void post_and_send(void) {
  MPI_Request request;
  MPI_Irecv(in, bytes, MPI_BYTE, left, 0, WORLD, &request);
  MPI_Send(out, bytes, MPI_BYTE, right, 0, WORLD); /* in postsend */
  MPI_Wait(&request, IGNORE);
}

static void barrier(void) { MPI_Barrier(WORLD); /* in barrier */ }
static void allreduce(void) { MPI_Allreduce(out, in, bytes / 4, MPI_INT, MPI_SUM, WORLD); /* in allreduce */ }
static void alltoall(void) { MPI_Alltoall(out, bytes / size, MPI_BYTE, in, bytes / size, MPI_BYTE, WORLD); /* in alltoall */ }
static void bcast(void) { MPI_Bcast(in, bytes, MPI_BYTE, last, WORLD); /* in bcast */ }
static void reduce(void) { MPI_Reduce(out, in, bytes / 4, MPI_INT, MPI_SUM, 0, WORLD); /* in reduce */ }

static void iallreduce(void) {
  MPI_Request request;
  MPI_Iallreduce(out, in, bytes / 4, MPI_INT, MPI_SUM, WORLD, &request);
  MPI_Wait(&request, IGNORE); /* in iallreduce */
}

static const struct {
  const char *name;
  void (*step)(void);
} patterns[] = {
    {"receive", receive},   {"send", late_send},     {"probe", probe},         {"wait", wait_one},
    {"poll", poll_test},    {"pingpong", ping_pong}, {"sendrecv", exchange},   {"waitall", wait_all},
    {"waiteach", wait_each}, {"postsend", post_and_send}, {"barrier", barrier}, {"allreduce", allreduce},
    {"alltoall", alltoall}, {"bcast", bcast},        {"reduce", reduce},       {"iallreduce", iallreduce},
};

int main(int argc, char **argv) {
  void (*step)(void) = NULL;
  for (size_t i = 0; argc > 4 && i < sizeof patterns / sizeof *patterns; i++)
    if (!strcmp(argv[1], patterns[i].name)) step = patterns[i].step;
  if (!step) return 2;
  /* Negative bytes ask for sizes that change from step to step, up to that many. */
  int most = abs(atoi(argv[2])), mixed = atoi(argv[2]) < 0, steps = atoi(argv[3]), moving = argc > 5;
  out = memset(malloc(most + 1), 1, most + 1);
  in = memset(malloc(most + 1), 1, most + 1);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  last = size - 1, left = (rank + last) % size, right = (rank + 1) % size;
  double delay = 1e-3 * atof(argv[4]), planted = 0;
  for (int i = 0; i < steps; i++) {
    bytes = mixed ? (most >> i % 7) / 8 * (5 + i % 4) : most;
    if (delay > 0 && rank == (moving ? i % size : last)) planted += pause_for(delay);
    step();
  }
  printf("planted %d %.6f\n", rank, planted);
  MPI_Finalize();
  return 0;
}
