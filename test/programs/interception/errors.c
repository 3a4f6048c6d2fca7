/* Prints errno and the pending message of dlerror after the first use of several parts of the probe. */
#include <dlfcn.h>
#include <errno.h>
#include <mpi.h>
#include <stdio.h>

#include "rankscope.h"

#define AFTER(call)                                                         \
  do {                                                                      \
    dlopen("absent.so", RTLD_NOW);                                          \
    errno = EDOM;                                                           \
    call;                                                                   \
    int number = errno;                                                     \
    printf("%s: errno %d, message %d\n", #call, number, dlerror() != NULL); \
  } while (0)

/* They are enough to make the probe's file grow. Without the probe, rankscope.h would look for it with dlsym. */
static void enter_regions(void) {
  for (int i = 0, rank; rankscope_probe_v1 && i < 3000; i++) {
    char name[32];
    sprintf(name, "region %d", i);
    rankscope_begin(name);
    MPI_Comm_rank(MPI_COMM_SELF, &rank);
    rankscope_end(name);
  }
}

int main(void) {
  int flag, rank;
  MPI_Comm copy;
  MPI_Request request;
  printf("at the start: errno %d, message %d\n", errno, dlerror() != NULL);
  AFTER(MPI_Initialized(&flag));
  MPI_Init(NULL, NULL);
  MPI_Comm_dup(MPI_COMM_SELF, &copy);
  AFTER(MPI_Comm_rank(copy, &rank));
  AFTER(MPI_Irecv(&flag, 1, MPI_INT, MPI_PROC_NULL, 0, copy, &request));
  AFTER(MPI_Wait(&request, MPI_STATUS_IGNORE));
  AFTER(MPI_Allreduce(&rank, &flag, 1, MPI_INT, MPI_SUM, copy));
  AFTER(MPI_Comm_set_name(copy, "copy"));
  AFTER(enter_regions());
  MPI_Finalize();
  AFTER(MPI_Finalized(&flag));
}
