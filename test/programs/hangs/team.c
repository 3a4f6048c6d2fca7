/* Rank 0 waits for rank 1, whose main thread waits at the end of a parallel region for a thread that never gets there. */
#include <omp.h>

#include "scenario.h"

static void converge(void) {
  for (volatile long turn = 0;; turn++) usleep(1000); /* at:converge */
}

int main(void) {
  begin_scenario(MPI_THREAD_FUNNELED);
#pragma omp parallel num_threads(2)
  if (rank == 1 && omp_get_thread_num() == 1) converge();
  MPI_Barrier(WORLD);
}
