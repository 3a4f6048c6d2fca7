/* Another PMPI tool, and an allocator that counts. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t);
static int sends, allocations;

void *malloc(size_t bytes) { return allocations++, __libc_malloc(bytes); }
void *calloc(size_t count, size_t bytes) { return allocations++, __libc_calloc(count, bytes); }

int MPI_Send(const void *buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm) {
  int code = PMPI_Send(buffer, count, type, peer, tag, comm);
  sends++;
  return code;
}

int MPI_Finalize(void) {
  printf("the tool saw %d sends, and %s\n", sends, allocations ? "allocations" : "no allocation");
  return PMPI_Finalize();
}
