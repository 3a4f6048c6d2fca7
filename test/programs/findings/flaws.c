/*
 * flaws NAME [flawed|fixed] [SIZE]
 *
 * Small programs with one flaw each, and with `fixed` their twins that follow the finding's advice. SIZE multiplies the
 * flaw. Work is a sleep wherever the flaw allows, so that they behave alike on a loaded machine.
 */
#include "pause.h"
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { steps = 4, many = 100000 };
static const double work = 0.08;
static int rank, size, fixed, value, values[many];
static double scale = 1;
#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

/* Every rank works for `usual` seconds, and there are `extra` more: on the late rank, or shared among all in the twin.
 */
static void work_unevenly(int late, double usual, double extra) {
  pause_for(usual + scale * (fixed ? extra / size : rank == late ? extra : 0));
}

static void imbalance(void) {
  for (int step = 0; step < steps; step++) {
    work_unevenly(1, work / 2, 1.5 * work);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, WORLD); /* flaw load-imbalance */
  }
}

static void turns(void) {
  for (int step = 0; step < 4 * size; step++) {
    work_unevenly(step % size, work / 8, work / 2);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, WORLD);
  }
}

/* Rank 1 seems to wait for a late receiver, but only has too little to do. */
static void helper_rank(void) {
  for (int step = 0; step < 5 * steps; step++) {
    if (rank == 0) MPI_Send(values, many, MPI_INT, 1, 0, WORLD);
    if (rank == 1) MPI_Recv(values, many, MPI_INT, 0, 0, WORLD, IGNORE);
    work_unevenly(0, work / 16, work / 4);
    if (rank == 0) MPI_Recv(values, many, MPI_INT, 1, 1, WORLD, IGNORE);
    if (rank == 1) MPI_Send(values, many, MPI_INT, 0, 1, WORLD);
  }
}

static void set_up_once(void) {
  work_unevenly(1, 0, steps * work);
  for (int step = 0; step < 5 * steps; step++) {
    pause_for(work / 8);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, WORLD);
  }
}

/* Both ranks have the same work, but rank 0 cannot start until rank 1 has finished. */
static void late_sender(void) {
  if (rank == 1 && !fixed) pause_for(scale * steps * work);
  if (rank == 1) MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD);
  if (rank == 0) MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, IGNORE); /* flaw late-sender */
  if (rank == 0 || fixed) pause_for(scale * steps * work);
}

static void pipeline(void) {
  for (int step = 0; step < steps; step++) {
    if (rank > 0) MPI_Recv(&value, 1, MPI_INT, rank - 1, 0, WORLD, IGNORE);
    if (!fixed) pause_for(scale * work / 2);
    if (rank < size - 1) MPI_Send(&value, 1, MPI_INT, rank + 1, 0, WORLD);
    if (fixed) pause_for(scale * work / 2);
    MPI_Barrier(WORLD);
  }
}

static void late_receiver(void) {
  if (rank == 1 && !fixed) pause_for(scale * steps * work);
  if (rank == 0) MPI_Ssend(&value, 1, MPI_INT, 1, 0, WORLD); /* flaw late-receiver */
  if (rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, IGNORE);
  if (rank == 0 || fixed) pause_for(scale * steps * work);
}

/* The ranks of the second half are meant to run on a host of their own. */
static void slow_host(void) {
  for (int step = 0; step < steps; step++) {
    pause_for(!fixed && rank >= size / 2 ? (1 + 2 * scale) * work : work);
    MPI_Barrier(WORLD); /* flaw slow-host */
  }
}

static void root_bottleneck(void) {
  for (int step = 0; step < steps; step++) {
    work_unevenly(0, 0, 2 * work);
    MPI_Bcast(&value, 1, MPI_INT, 0, WORLD); /* flaw root-bottleneck */
  }
}

static void small_messages(void) {
  int each = fixed ? many : 1;
  pause_for(work);
  for (int at = 0; at < scale * 4 * steps * many; at += each) {
    if (rank == 0) MPI_Send(&values[at % many], each, MPI_INT, 1, 0, WORLD); /* flaw small-messages */
    if (rank == 1) MPI_Recv(&values[at % many], each, MPI_INT, 0, 0, WORLD, IGNORE);
  }
}

static void round_trips(void) {
  int each = fixed ? many : 1;
  pause_for(work);
  for (int at = 0; at < scale * steps * many; at += each) {
    if (rank == 1) MPI_Recv(&values[at % many], each, MPI_INT, 0, 0, WORLD, IGNORE);
    MPI_Send(&values[at % many], each, MPI_INT, 1 - rank, 0, WORLD);
    if (rank == 0) MPI_Recv(&values[at % many], each, MPI_INT, 1, 0, WORLD, IGNORE);
  }
}

/* On a loaded machine each call may take a time slice, so the ranks agree to give up after two seconds. */
static void frequent_collectives(void) {
  int each = fixed ? many : 1;
  double until = now() + 2;
  pause_for(work);
  for (int at = 0; at < scale * steps * many && !values[0]; at += each) {
    if (at % 256 == 0) values[0] = now() > until;
    MPI_Allreduce(MPI_IN_PLACE, values, each, MPI_INT, MPI_MAX, WORLD); /* flaw frequent-collectives */
  }
}

/* Rank 0 looks for a message after every little piece of its work, or after every thousandth. */
static void busy_polling(void) {
  enum { pending = 64 };
  MPI_Request requests[pending];
  int index, done;
  for (int at = 0; rank == 0 && at < pending; at++) MPI_Irecv(&values[at], 1, MPI_INT, 1, 0, WORLD, &requests[at]);
  for (int piece = 0; piece < 20 * many; piece++) {
    compute_for(40);
    for (int poll = 0; rank == 0 && poll < scale && (!fixed || piece % 1000 == 0); poll++)
      MPI_Testany(pending, requests, &index, &done, IGNORE); /* flaw busy-polling */
  }
  MPI_Barrier(WORLD);
  for (int at = 0; rank == 1 && at < pending; at++) MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD);
  if (rank == 0) MPI_Waitall(pending, requests, MPI_STATUSES_IGNORE);
}

static void small_io(void) {
  MPI_File file;
  int each = fixed ? many : 4, total = scale * steps * many;
  MPI_File_open(WORLD, "pieces.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                &file);
  pause_for(work);
  for (int at = 0; at < total; at += each) {
    MPI_Offset place = (MPI_Offset)sizeof(int) * (rank * total + at);
    MPI_File_write_at(file, place, values, each, MPI_INT, IGNORE); /* flaw small-io */
  }
  MPI_File_close(&file);
}

static void write_text(int lines) {
  FILE *file = tmpfile();
  for (int line = 0; line < lines; line++) fprintf(file, "%.15e\n", 1.0 / (line + 3)); /* flaw serial-io */
  fclose(file);
}

/* Rank 0 writes the results of all ranks. */
static void serial_io(void) {
  int lines = scale * 3 * many;
  for (int step = 0; step < steps; step++) {
    pause_for(work / 2);
    write_text(fixed ? lines : rank == 0 ? size * lines : 0);
    MPI_Barrier(WORLD);
  }
}

/* The flaw is in how it is launched, or in what else runs. */
static void compute(void) {
  for (int step = 0; step < 100 * scale; step++) {
    compute_for_cpu_seconds(work / 32);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, WORLD);
  }
}

static void leaks(void) {
  for (int step = 0; step < steps; step++) {
    MPI_Request request;
    MPI_Comm copy;
    MPI_Datatype pair;
    MPI_Isend(&value, 1, MPI_INT, 1 - rank, 0, WORLD, &request); /* flaw leaked-requests */
    MPI_Recv(&values[0], 1, MPI_INT, 1 - rank, 0, WORLD, IGNORE);
    MPI_Comm_dup(WORLD, &copy);                               /* flaw leaked-communicators */
    MPI_Type_contiguous(2, MPI_INT, &pair);                   /* flaw leaked-types */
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
    {"turns", turns},
    {"helper-rank", helper_rank},
    {"set-up-once", set_up_once},
    {"late-sender", late_sender},
    {"pipeline", pipeline},
    {"late-receiver", late_receiver},
    {"slow-host", slow_host},
    {"root-bottleneck", root_bottleneck},
    {"small-messages", small_messages},
    {"round-trips", round_trips},
    {"frequent-collectives", frequent_collectives},
    {"busy-polling", busy_polling},
    {"small-io", small_io},
    {"serial-io", serial_io},
    {"compute", compute},
    {"leaks", leaks},
};

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  double start = now();
  fixed = argc > 2 && !strcmp(argv[2], "fixed");
  if (argc > 3) scale = atof(argv[3]);
  for (size_t i = 0; i < sizeof programs / sizeof *programs; i++)
    if (!strcmp(argv[1], programs[i].name)) programs[i].run();
  printf("wall %f\n", now() - start);
  MPI_Finalize();
  return 0;
}
