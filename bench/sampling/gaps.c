/* Computes for some seconds, 30 frames deep, and prints the share of each second that it lost to interruptions.
 *
 * The loop only reads the clock, so any gap between two readings is an interruption. Gaps of half a millisecond or more
 * are other processes' turns on the CPU, and are left out. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static __attribute__((noinline)) double lost_in_one_second(int depth) {
  if (depth > 0) {
    volatile double share = lost_in_one_second(depth - 1);
    return share;
  }
  long lost = 0, counted = 0;
  for (long before = now(), after; counted < 1000000000; before = after) {
    long gap = (after = now()) - before;
    if (gap < 500000) counted += gap, lost += gap > 500 ? gap : 0;
  }
  return (double)lost / counted;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  for (int second = 0; second < atoi(argv[1]); second++) printf("%f\n", lost_in_one_second(30));
  MPI_Finalize();
}
