/* Threads that follow each other on one stack, and reach one function of variable frame size at two depths. */
#include <alloca.h>
#include <pthread.h>

#include "../cases.h"

__attribute__((noinline)) static void *worker(void *bytes) {
  volatile char *room = alloca((long)bytes);
  room[0] = 0;
  MPI_Barrier(WORLD);
  return (void *)(long)room[0];
}

static void *outer(void *bytes) {
  worker(bytes);
  __asm__ volatile("" ::: "memory");
  return NULL;
}

int main(void) {
  begin(MPI_THREAD_SERIALIZED);
  for (long turn = 0; turn < 20; turn++) {
    pthread_t thread;
    pthread_create(&thread, NULL, turn < 10 ? worker : outer, (void *)(16 + turn % 10 * 16));
    pthread_join(thread, NULL);
  }
  return MPI_Finalize();
}
