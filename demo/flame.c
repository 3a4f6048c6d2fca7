/* A flame burning in a rod, cut into one piece for each rank. It has a flaw: run `rankscope demo` to find it. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 24000, STEPS = 120, CHEMISTRY_STEPS = 60 };
static const double IGNITION = 0.5;

/* heat[0] and heat[cells + 1] mirror the neighbours' outermost cells. */
static void exchange_edges(double *heat, int cells, int rank, int ranks) {
  int left = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  int right = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;
  MPI_Sendrecv(&heat[1], 1, MPI_DOUBLE, left, 0, &heat[cells + 1], 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  MPI_Sendrecv(&heat[cells], 1, MPI_DOUBLE, right, 1, &heat[0], 1, MPI_DOUBLE, left, 1, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
}

static void conduct(double *heat, int cells) {
  double before = heat[0];
  for (int i = 1; i <= cells; i++) {
    double here = heat[i];
    heat[i] += 0.25 * (before - 2 * here + heat[i + 1]);
    before = here;
  }
}

/* Reactions are fast, so a burning cell takes many small steps where a cold one takes a few. */
static void burn(double *heat, int cells) {
  for (int i = 1; i <= cells; i++) {
    int steps = heat[i] > IGNITION ? CHEMISTRY_STEPS : CHEMISTRY_STEPS / 20;
    for (int step = 0; step < steps; step++) heat[i] += 1e-4 / steps * exp(-1 / heat[i]);
  }
}

static double total_heat(const double *heat, int cells) {
  double mine = 0, total;
  for (int i = 1; i <= cells; i++) mine += heat[i];
  MPI_Allreduce(&mine, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return total;
}

/* Equal numbers of cells are not equal amounts of work: only the last fifth of the rod is alight. */
static int first_cell(int rank, int ranks) { return CELLS * rank / ranks; }

/* The argument, if any, is the number of steps. */
int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  int steps = argc > 1 ? atoi(argv[1]) : STEPS;
  int first = first_cell(rank, ranks), cells = first_cell(rank + 1, ranks) - first;
  double *heat = malloc((cells + 2) * sizeof *heat), total = 0;
  for (int i = 0; i <= cells + 1; i++) heat[i] = first + i > CELLS * 0.8 ? 1 : 0.1;

  for (int step = 0; step < steps; step++) {
    exchange_edges(heat, cells, rank, ranks);
    conduct(heat, cells);
    burn(heat, cells);
    total = total_heat(heat, cells);
  }
  if (rank == 0) printf("Heat in the rod after %d steps: %.2f\n", steps, total);

  free(heat);
  MPI_Finalize();
  return 0;
}
