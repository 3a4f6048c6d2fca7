#include <time.h>

static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

/* Stands in for work without needing a CPU. Gives the seconds that it really took. */
static inline double pause_for(double seconds) {
  double start = now();
  struct timespec time = {(time_t)seconds, (long)(1e9 * (seconds - (time_t)seconds))};
  if (seconds > 0) nanosleep(&time, NULL);
  return now() - start;
}

/* A chain of dependent operations, which takes the same time whatever runs on the core's other hardware thread. */
static inline void compute_for(long rounds) {
  static volatile double result = 1;
  double value = 1.5;
  for (long round = 0; round < rounds; round++) value = value * 0.999 + 0.001;
  if (value < 0) result = value + result;
}

/* Work that needs a CPU for this long, however long it must queue for one. */
static inline void compute_for_cpu_seconds(double seconds) {
  struct timespec used;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  for (double until = used.tv_sec + 1e-9 * used.tv_nsec + seconds; used.tv_sec + 1e-9 * used.tv_nsec < until;) {
    compute_for(10000);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  }
}
