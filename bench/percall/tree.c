/* A recursive walk that polls at each of its 2^18 leaves, and so has four times as many stacks as a rank keeps paths.
 * Prints the whole nanoseconds per call of the first pass, and of later ones. With the argument `uneven`, the left and
 * right branches have frames of different sizes, so that the stacks differ in shape too. */
#include <mpi.h>
#include <stdio.h>

enum { DEPTH = 18, LATER_PASSES = 4 };
#define APART __attribute__((noinline, noclone))

static void (*right)(int depth);

APART static void left(int depth) {
  int found;
  if (depth) left(depth - 1), right(depth - 1);
  else MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  __asm__ volatile("");
}

APART static void padded(int depth) {
  char padding[40];
  left(depth);
  __asm__ volatile("" ::"r"(padding));
}

int main(int argc, char **argv) {
  double ends[2 + LATER_PASSES];
  MPI_Init(&argc, &argv);
  right = argc > 1 ? padded : left;
  ends[0] = MPI_Wtime();
  for (volatile int pass = 0; pass <= LATER_PASSES; pass++) left(DEPTH), ends[pass + 1] = MPI_Wtime();
  printf("first %.1f\n", (ends[1] - ends[0]) * 1e9 / (1 << DEPTH));
  printf("later %.1f\n", (ends[1 + LATER_PASSES] - ends[1]) * 1e9 / (LATER_PASSES << DEPTH));
  return MPI_Finalize();
}
