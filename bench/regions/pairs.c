/* The nanoseconds that a begin and end pair, and an addition to a counter, add to a loop: medians of paired batches. */
#include <mpi.h>
#include <rankscope.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BATCHES = 41, ROUNDS = 20000, NAMES = 16 };
static char names[NAMES][40];

#define LOOP(name, body)                           \
  static void name(void) {                         \
    for (int round = 0; round < ROUNDS; round++) { \
      body;                                        \
      __asm__ volatile("" ::: "memory");           \
    }                                              \
  }
LOOP(nothing, )
LOOP(literal, rankscope_begin("halo exchange"); rankscope_end("halo exchange"))
LOOP(built, rankscope_begin(names[round % NAMES]); rankscope_end(names[round % NAMES]))
LOOP(counter, rankscope_add("iterations", 1))

static double nanoseconds(void (*loop)(void)) {
  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  loop();
  clock_gettime(CLOCK_MONOTONIC, &end);
  return ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / ROUNDS;
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(const char *name, void (*loop)(void)) {
  double added[BATCHES];
  for (int batch = 0; batch < BATCHES; batch++) added[batch] = nanoseconds(loop) - nanoseconds(nothing);
  qsort(added, BATCHES, sizeof *added, ascending);
  printf("%s %.2f\n", name, added[BATCHES / 2]);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  for (int at = 0; at < NAMES; at++) sprintf(names[at], "smoothing on level %d", at);
  rankscope_begin("outer");
  measure("literal", literal);
  measure("built", built);
  measure("counter", counter);
  rankscope_end("outer");
  MPI_Finalize();
  return 0;
}
