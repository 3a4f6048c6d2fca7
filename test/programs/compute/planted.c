/*
 * Three functions compute in each step, and rank 0 has ten times as much of `heavy` as the other ranks. Each rank
 * prints the CPU time that it measured in each function. With OpenMP, `heavy` is instead the one that only the main
 * thread runs. Arguments: the number of steps, and the iterations in one unit of work.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* The constant keeps the compiler from merging the functions. */
#define KERNEL(name, constant)                                    \
  __attribute__((noinline)) static void name(long iterations) {   \
    volatile double x = 0;                                        \
    for (long i = 0; i < iterations; i++) x = x * 0.5 + constant; \
  }

KERNEL(heavy, 1)
KERNEL(medium, 2)
KERNEL(light, 3)

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

static double timed(void (*kernel)(long), long iterations) {
  double start = cpu_seconds();
  kernel(iterations);
  return cpu_seconds() - start;
}

int main(int argc, char **argv) {
  int rank, provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  long steps = atol(argv[1]), unit = atol(argv[2]);
  double in_heavy = 0, in_medium = 0, in_light = 0;
  for (long step = 0; step < steps; step++) {
    in_heavy += timed(heavy, (rank == 0 ? 20 : 2) * unit);
#pragma omp parallel reduction(+ : in_medium, in_light)
    {
      in_medium += timed(medium, 3 * unit);
      in_light += timed(light, 2 * unit);
    }
    MPI_Allreduce(MPI_IN_PLACE, &provided, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  }
  printf("heavy=%f medium=%f light=%f\n", in_heavy, in_medium, in_light);
  MPI_Finalize();
  return 0;
}
