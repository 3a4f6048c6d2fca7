/* Built twice, with NAME as two names of one length, so that both builds have the same addresses. */
#include <mpi.h>

__attribute__((noinline)) int NAME(void) {
  return MPI_Barrier(MPI_COMM_WORLD) + 1; /* in the plug-in */
}

int plugin_run(void) { return NAME() + 1; }
