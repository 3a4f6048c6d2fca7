/* What the programs of this folder share. Link them with -rdynamic. */
#include <signal.h>
#include <unistd.h>

#include "../cases.h"

enum { FOREVER = 140 };
static int value;

/* A waiting rank yields the CPU, as the tests set it up. Sleeping instead lets many jobs hang at once on few cores. */
int sched_yield(void) { return usleep(2000); }

/* A gate is a file in the working folder. The test opens it by making that file, so nothing depends on how long a step
 * takes. */
static inline int is_open(const char *gate) { return !access(gate, F_OK); }
static inline void wait_at(const char *gate) {
  while (!is_open(gate)) usleep(10000);
}

static inline void begin_scenario(int level) {
  alarm(FOREVER);
  begin(level);
  printf("rank %d has pid %d\n", rank, (int)getpid());
  fflush(stdout);
  MPI_Barrier(WORLD);
}
