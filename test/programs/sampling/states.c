/* Programs whose time is known: where they compute, sleep and idle. */
#include "scenario.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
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

static pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;

NOINLINE void *waits_to_read(void *nothing) {
  pthread_rwlock_rdlock(&shared);
  pthread_rwlock_unlock(&shared);
  return nothing;
}

static void reading(void) {
  pthread_t thread;
  pthread_rwlock_wrlock(&shared);
  pthread_create(&thread, NULL, waits_to_read, NULL);
  usleep(400000);
  pthread_rwlock_unlock(&shared);
  pthread_join(thread, NULL);
}

/* One long system call. It gives the CPU time that it took. */
NOINLINE double fills_pages(size_t bytes) {
  double start = seconds_of(CLOCK_THREAD_CPUTIME_ID);
  munmap(mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0), bytes);
  return seconds_of(CLOCK_THREAD_CPUTIME_ID) - start;
}

/* System calls of more than a period, with a period of computing after each. */
static void system_time(void) {
  size_t bytes = 16 << 20;
  for (int round = 0; round < 60; round++) {
    bytes *= fills_pages(bytes) < 0.015 && bytes < 256 << 20 ? 1.5 : 0.95;
    first(0.01);
  }
}

/* Each use of the library is over before the observer's next look. */
static void plugin(void) {
  for (int round = 0; round < 6; round++) {
    first(0.1);
    void *library = dlopen(getenv("PLUGIN"), RTLD_NOW);
    ((void (*)(double))dlsym(library, "plugged_in"))(0.05);
    dlclose(library);
  }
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
                                   {"reading", reading},
                                   {"system-time", system_time},
                                   {"plugin", plugin},
                                   {"regions", regions},
                                   {"deep", deep},
                                   {"locked", locked},
                                   {"many-stacks", many_stacks},
                                   {"openmp", openmp},
                                   {"endless", endless},
                                   {0}});
}
