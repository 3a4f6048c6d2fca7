/* Prints which MPI symbols the process has, by weak references and by dlsym. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

#define SHOW(name)                              \
  extern void name(void) __attribute__((weak)); \
  printf("%s %d %d\n", #name, name != NULL, dlsym(RTLD_DEFAULT, #name) != NULL)

int main(void) {
  SHOW(MPI_Get_version);
  SHOW(MPI_Initialized);
  SHOW(MPI_Bcast_c);
  SHOW(PMPI_Session_init);
  SHOW(MPIX_Allreduce_init);
  SHOW(mpi_send_);
}
