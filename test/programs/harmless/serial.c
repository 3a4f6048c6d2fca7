/* With STUB, a serial stand-in for MPI whose handles are 64-bit numbers. Without, a program that may use it. */
#include <stdio.h>

#ifdef STUB
int MPI_Init(int *argc, char ***argv) { return (void)argc, (void)argv, 0; }
int MPI_Comm_rank(long comm, int *rank) { return *rank = comm >> 40, 0; }
int MPI_Finalize(void) { return 0; }
#elif defined(WEAK)
int MPI_Initialized(int *) __attribute__((weak));
int MPI_Finalized(int *) __attribute__((weak));

int main(void) {
  int started = 0, ended = 0;
  if (MPI_Initialized) MPI_Initialized(&started), MPI_Finalized(&ended);
  printf("%d %d\n", started, ended);
}
#else
int MPI_Init(int *, char ***), MPI_Comm_rank(long, int *), MPI_Finalize(void);

int main(void) {
  int rank;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(5L << 40, &rank);
  printf("%d\n", rank);
  return MPI_Finalize();
}
#endif
