/* Waves of threads that mark regions and share a counter, but make no MPI call. */
#include <mpi.h>
#include <pthread.h>
#include <rankscope.h>

enum { WAVES = 5, THREADS = 4, ROUNDS = 10000 };

static void *work(void *unused) {
  for (int round = 1; round <= ROUNDS; round++) {
    rankscope_begin("work");
    rankscope_region_sum("items", 2);
    rankscope_region_max("round", round);
    rankscope_add("done", 1);
    rankscope_end("work");
  }
  return unused;
}

int main(int argc, char **argv) {
  int provided;
  pthread_t threads[THREADS];
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  rankscope_begin("main");
  for (int wave = 0; wave < WAVES; wave++) {
    for (int at = 0; at < THREADS; at++) pthread_create(threads + at, NULL, work, NULL);
    for (int at = 0; at < THREADS; at++) pthread_join(threads[at], NULL);
  }
  rankscope_end("main");
  MPI_Finalize();
  return 0;
}
