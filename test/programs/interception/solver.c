/* Reaches MPI_Barrier by name, and through pointers that the loader and a constructor fill in. It is built as a
 * plug-in, or with MAIN as a program. */
#include <mpi.h>

int (*initialized_pointer)(MPI_Comm) = MPI_Barrier;
int (*copied_pointer)(MPI_Comm);

__attribute__((constructor)) static void copy_pointer(void) { copied_pointer = MPI_Barrier; }

/* For callers that have no mpi.h. */
long world(void) { return (long)MPI_COMM_WORLD; }

int solve(void) {
  MPI_Init(0, 0);
  for (int i = 0; i < 100; i++) MPI_Barrier(MPI_COMM_WORLD);
  for (int i = 0; i < 10; i++) initialized_pointer(MPI_COMM_WORLD);
  copied_pointer(MPI_COMM_WORLD);
  return MPI_Finalize() || initialized_pointer != MPI_Barrier || copied_pointer != MPI_Barrier;
}

#ifdef MAIN
int main(void) { return solve(); }
#endif
