/* What the programs that test the sampler share. Each runs the scenario that its first argument names. */
#define _GNU_SOURCE
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))

static inline double seconds_of(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

/* Computes in the calling function for so much CPU time, nearly all of it in user mode. */
static inline __attribute__((always_inline)) void burn(double seconds) {
  for (double end = seconds_of(CLOCK_THREAD_CPUTIME_ID) + seconds; seconds_of(CLOCK_THREAD_CPUTIME_ID) < end;)
    for (volatile int step = 0; step < 20000; step++) continue;
}

typedef struct {
  const char *name;
  void (*run)(void);
  /* If given, this runs before MPI_Init. */
  void (*prepare)(void);
} scenario;

static inline int run_scenario(int argc, char **argv, const scenario *scenarios) {
  int provided;
  while (scenarios->name && strcmp(scenarios->name, argv[1])) scenarios++;
  if (!scenarios->name) return 2;
  if (scenarios->prepare) scenarios->prepare();
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  scenarios->run();
  fflush(stdout);
  MPI_Finalize();
  return 0;
}
