/* NVTX ranges in all their forms. With STAND_IN, stand-in.h takes the place of NVIDIA's header. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#ifdef STAND_IN
#include "stand-in.h"
#else
#include <nvtx3/nvToolsExt.h>
#endif

static void *end_range(void *id) {
  nvtxRangeEnd(*(nvtxRangeId_t *)id);
  return NULL;
}

/* A range that MPI itself makes inside a call, as UCX and NCCL do, is played by one in a reduction operator. */
static void add(void *in, void *inout, int *count, MPI_Datatype *type) {
  nvtxRangePushA("inside MPI");
  nvtxRangePop();
}

int main(int argc, char **argv) {
  nvtxRangePushA("setup");
  MPI_Init(&argc, &argv);
  nvtxRangePop();

  MPI_Op op;
  int in = 0, out = 0;
  MPI_Op_create(add, 1, &op);
  int outer = nvtxRangePushA("step"), inner = nvtxRangePushW(L"h\u00e4lo");
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Reduce_local(&in, &out, 1, MPI_INT, op);
  nvtxRangePop();
  nvtxRangePop();
  printf("depths %d %d, unmatched %d\n", outer, inner, nvtxRangePop() < 0);

  nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
  nvtxEventAttributes_t named = {.version = 3, .size = sizeof named, .messageType = 3};
  named.message.registered = nvtxDomainRegisterStringA(domain, "A");
  nvtxDomainRangePushEx(domain, &named);
  nvtxRangeId_t overlapping = nvtxRangeStartA("B");
  nvtxDomainRangePop(domain);
  nvtxRangeEnd(overlapping);

  pthread_t thread;
  nvtxRangeId_t handed_over = nvtxRangeStartA("handed over");
  pthread_create(&thread, NULL, end_range, &handed_over);
  pthread_join(thread, NULL);
  nvtxRangePushA("last");
  nvtxRangePop();

  MPI_Finalize();
  nvtxRangePushA("late");
  nvtxRangePop();
}
