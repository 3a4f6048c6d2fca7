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

static void alltoallv(void) {
  int counts[size], places[size];
  for (int i = 0; i < size; i++) counts[i] = bytes / size / (i == rank ? 2 : 1), places[i] = i * (bytes / size);
  MPI_Alltoallv(out, counts, places, MPI_BYTE, in, counts, places, MPI_BYTE, WORLD); /* in alltoallv */
}

/* A large send to a late rank ends only when that rank has started its receive. */
static void persistent(void) {
  static MPI_Request requests[2];
  static MPI_Status status;
  static int steps;
  if (steps++ == 0) {
    MPI_Send_init(out, bytes, MPI_BYTE, left, 0, WORLD, &requests[0]);
    MPI_Recv_init(in, bytes, MPI_BYTE, right, 0, WORLD, &requests[1]);
  }
  MPI_Startall(2, requests);
  MPI_Waitall(1, &requests[0], &status); /* in persistent */
  MPI_Waitall(1, &requests[1], &status);
}

static void window(void) {
  MPI_Win made;
  MPI_Win_create(in, bytes, 1, MPI_INFO_NULL, WORLD, &made); /* in window */
  MPI_Win_free(&made);
}

static MPI_Win win;
static MPI_Group firsts, lasts;
static MPI_File file;

static void epoch(void) {
  if (rank == 0) {
    MPI_Win_post(lasts, 0, win);
    MPI_Win_wait(win); /* in epoch */
  } else if (rank == last) {
    MPI_Win_start(firsts, 0, win);
    MPI_Put(out, bytes, MPI_BYTE, 0, 0, bytes, MPI_BYTE, win);
    MPI_Win_complete(win);
  }
}

static void write_all(void) {
  MPI_File_write_at_all(file, (MPI_Offset)rank * bytes, out, bytes, MPI_BYTE, IGNORE); /* in writeall */
  MPI_Barrier(WORLD);
}

#if MPI_VERSION >= 4
static MPI_Request partitioned;

/* The last rank has started its send before it is held up. */
static void pready(void) {
  if (rank == last) MPI_Pready_range(0, parts - 1, partitioned);
  if (rank != 0 && rank != last) return;
  MPI_Wait(&partitioned, IGNORE); /* in pready */
  MPI_Start(&partitioned);
}
#endif

/* Makes what a pattern keeps from step to step, and with `ending` frees it. */
static void keep(void (*step)(void), int most, int ending) {
  if (step == epoch && !ending) {
    MPI_Group world;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, (int[]){0}, &firsts);
    MPI_Group_incl(world, 1, &last, &lasts);
    MPI_Win_create(in, most, 1, MPI_INFO_NULL, WORLD, &win);
  }
  if (step == epoch && ending) MPI_Win_free(&win);
  if (step == write_all && !ending)
    MPI_File_open(WORLD, "delays.dat", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
  if (step == write_all && ending) MPI_File_close(&file);
#if MPI_VERSION >= 4
  if (step != pready || (rank != 0 && rank != last)) return;
  if (ending) {
    if (rank == last) MPI_Pready_range(0, parts - 1, partitioned);
    MPI_Wait(&partitioned, IGNORE);
    MPI_Request_free(&partitioned);
    return;
  }
  if (rank == 0) MPI_Precv_init(in, parts, most / parts, MPI_BYTE, last, 0, WORLD, MPI_INFO_NULL, &partitioned);
  else MPI_Psend_init(out, parts, most / parts, MPI_BYTE, 0, 0, WORLD, MPI_INFO_NULL, &partitioned);
  MPI_Start(&partitioned);
#endif
}

static const struct {
  const char *name;
  void (*step)(void);
} patterns[] = {
    {"receive", receive},   {"send", late_send},     {"probe", probe},         {"wait", wait_one},
    {"poll", poll_test},    {"pingpong", ping_pong}, {"sendrecv", exchange},   {"waitall", wait_all},
    {"waiteach", wait_each}, {"postsend", post_and_send}, {"barrier", barrier}, {"allreduce", allreduce},
    {"alltoall", alltoall}, {"bcast", bcast},        {"reduce", reduce},       {"iallreduce", iallreduce},
    {"alltoallv", alltoallv}, {"persistent", persistent}, {"window", window},  {"epoch", epoch},
    {"writeall", write_all},
#if MPI_VERSION >= 4
    {"pready", pready},
#endif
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
  keep(step, most, 0);
  for (int i = 0; i < steps; i++) {
    bytes = mixed ? (most >> i % 7) / 8 * (5 + i % 4) : most;
    if (delay > 0 && rank == (moving ? i % size : last)) planted += pause_for(delay);
    step();
  }
  keep(step, most, 1);
  printf("planted %d %.6f\n", rank, planted);
  MPI_Finalize();
  return 0;
}
