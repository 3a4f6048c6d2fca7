/*
 * threads serial|uneven|even [flawed|fixed] [SIZE]
 *
 * OpenMP programs with one flaw each, as in flaws.c. That of `even` is in how it is launched.
 */
#include "pause.h"
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { steps = 20, pieces = 32 };
static const double piece_seconds = 3e-4;
static double scale = 1;

__attribute__((noinline)) static void solve(void) { compute_for_cpu_seconds(piece_seconds); }

__attribute__((noinline)) static void assemble(void) { compute_for_cpu_seconds(2 * scale * piece_seconds); }

__attribute__((noinline)) static void refine(int piece) {
  if (piece < pieces / 2) compute_for_cpu_seconds(4 * scale * piece_seconds);
}

int main(int argc, char **argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  double start = now();
  int fixed = argc > 2 && !strcmp(argv[2], "fixed");
  int serial = !strcmp(argv[1], "serial"), uneven = !strcmp(argv[1], "uneven");
  if (argc > 3) scale = atof(argv[3]);
  for (int step = 0; step < (serial || uneven ? steps : 2 * scale * steps); step++) {
#pragma omp parallel for
    for (int piece = 0; piece < pieces; piece++) solve();
    if (serial && fixed) {
#pragma omp parallel for
      for (int piece = 0; piece < pieces; piece++) assemble();
    } else if (serial) {
      for (int piece = 0; piece < pieces; piece++) assemble();
    } else if (uneven && fixed) {
#pragma omp parallel for schedule(dynamic)
      for (int piece = 0; piece < pieces; piece++) refine(piece);
    } else if (uneven) {
#pragma omp parallel for schedule(static)
      for (int piece = 0; piece < pieces; piece++) refine(piece);
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }
  printf("wall %f\n", now() - start);
  MPI_Finalize();
  return 0;
}
