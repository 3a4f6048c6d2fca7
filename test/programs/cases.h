/* A test program is a list of cases, of which its first argument picks one. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define CHECK(condition) \
  if (!(condition)) fprintf(stderr, "failed at line %d: %s\n", __LINE__, #condition), abort()
#define CASE(name) \
  if (!strcmp(argv[1], #name)) name(), found = 1

static int rank, size;
static char out[1 << 16] __attribute__((unused)), in[1 << 20] __attribute__((unused));

static inline void begin(int level) {
  int provided;
  MPI_Init_thread(NULL, NULL, level, &provided);
  CHECK(provided >= level);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
}
