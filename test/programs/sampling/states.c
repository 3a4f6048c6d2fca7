/* Programs whose time is known: where they compute, sleep and idle. */
#include "scenario.h"

#include <pthread.h>
#include <unistd.h>

#include "rankscope.h"

NOINLINE void first(double seconds) { burn(seconds); }
NOINLINE void second(double seconds) { burn(seconds); }

/* With an array of variable length, so that its frame cannot be left without the frame pointer. */
NOINLINE void naps(int bytes) {
  volatile char array[bytes];
  array[0] = 0;
  usleep(600000);
  array[0]++;
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

NOINLINE void *waits_for_lock(void *nothing) {
  pthread_mutex_lock(&mutex);
  second(0.1);
  pthread_mutex_unlock(&mutex);
  return nothing;
}

static void sleeping(void) {
  pthread_t thread;
  first(0.2);
  pthread_mutex_lock(&mutex);
  pthread_create(&thread, NULL, waits_for_lock, NULL);
  naps(100 + getpid() % 2);
  pthread_mutex_unlock(&mutex);
  pthread_join(thread, NULL);
}

static void regions(void) {
  rankscope_begin("inner");
  first(0.3);
  rankscope_end("inner");
  MPI_Pcontrol(0);
  second(0.2);
  usleep(300000);
  MPI_Pcontrol(1);
  burn(0.1);
}

NOINLINE int descend(int depth) {
  if (depth == 0) return first(0.1), 0;
  volatile int result = descend(depth - 1);
  return result;
}

static void deep(void) {
  descend(100);
  descend(600);
}

/* Each step takes one millisecond of the wall clock, and so keeps time with the tick of any kernel. */
static inline __attribute__((always_inline)) void spin_while(double from, double to) {
  for (double now, phase;
       now = 1000 * seconds_of(CLOCK_MONOTONIC), phase = now - (long)now, phase >= from && phase < to;)
    for (volatile int step = 0; step < 300; step++) continue;
}
NOINLINE void half(void) { spin_while(0, 0.5); }
NOINLINE void third(void) { spin_while(0.5, 0.8); }
NOINLINE void fifth(void) { spin_while(0.8, 1); }

static void locked(void) {
  while (seconds_of(CLOCK_THREAD_CPUTIME_ID) < 3) half(), third(), fifth();
}

/* Each call has another stack. */
static unsigned long branches;
NOINLINE void left(int depth);
NOINLINE void right(int depth);
#define BRANCH(name)                                 \
  NOINLINE void name(int depth) {                    \
    if (depth == 0) burn(0.00005);                   \
    else if (branches >> depth & 1) left(depth - 1); \
    else right(depth - 1);                           \
    __asm__ volatile("# " #name);                    \
  }
BRANCH(left)
BRANCH(right)

static void many_stacks(void) {
  for (double end = seconds_of(CLOCK_THREAD_CPUTIME_ID) + 1.5; seconds_of(CLOCK_THREAD_CPUTIME_ID) < end; left(24))
    branches = branches * 6364136223846793005ul + 1442695040888963407ul >> 7;
}

static void openmp(void) {
  first(0.3);
#pragma omp parallel num_threads(2)
  second(0.1);
  first(0.3);
}

static void endless(void) {
  first(0.3);
  printf("%d computed\n", getpid());
  fflush(stdout);
  for (;;) pause();
}

int main(int argc, char **argv) {
  return run_scenario(argc, argv,
                      (scenario[]){{"sleeping", sleeping},
                                   {"regions", regions},
                                   {"deep", deep},
                                   {"locked", locked},
                                   {"many-stacks", many_stacks},
                                   {"openmp", openmp},
                                   {"endless", endless},
                                   {0}});
}
