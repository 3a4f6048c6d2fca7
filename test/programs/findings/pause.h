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
