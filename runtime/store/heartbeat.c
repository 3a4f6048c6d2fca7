/* The heartbeat: a thread that notes the time and the rank's use of resources four times a second. So a rank that is
 * killed while it hangs still has its wall time, and readers can tell whether it is alive. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "store/store.h"

static uint64_t cpu_at_start;
static int threads_before_init;
/* The threads that MPI and the probe have started in Init; 0 for one that has ended. Any others count as the program's.
 */
static pid_t helpers[64];
static bool beating;
void (*rs_on_heartbeat)(void);

static int count_threads(void) {
  struct stat tasks;
  return stat("/proc/self/task", &tasks) ? 0 : (int)tasks.st_nlink - 2;
}

/* The kernel lists threads in the order in which they were made. */
static void list_helpers(void) {
  DIR *tasks = opendir("/proc/self/task");
  if (!tasks) return;
  int place = -threads_before_init;
  for (struct dirent *task; place < (int)(sizeof helpers / sizeof *helpers) && (task = readdir(tasks));)
    if (task->d_name[0] != '.' && place++ >= 0) helpers[place - 1] = atoi(task->d_name);
  closedir(tasks);
}

/* A count that is too low would hide a thread that can still send, and `stuck` would report a false deadlock. That
 * is why all threads are counted first, and only those helpers are taken off that are alive afterwards. */
static int count_program_threads(void) {
  int saved = errno, threads = count_threads();
  for (size_t i = 0; i < sizeof helpers / sizeof *helpers; i++) {
    if (helpers[i] && syscall(SYS_tgkill, (long)rs_process->pid, (long)helpers[i], 0L)) helpers[i] = 0;
    threads -= helpers[i] != 0;
  }
  errno = saved;
  return threads > 0 ? threads : 0;
}

/* Reads both clocks at one moment, taking the best of a few tries in case the thread is interrupted. */
static rs_ticks read_clocks(uint64_t *monotonic) {
  rs_ticks best = 0, least = UINT64_MAX;
  for (int tries = 0; tries < 3; tries++) {
    rs_ticks before = rs_now();
    uint64_t nanoseconds = rs_nanoseconds(CLOCK_MONOTONIC);
    rs_ticks gap = rs_now() - before;
    if (gap < least) least = gap, best = before + gap / 2, *monotonic = nanoseconds;
  }
  return best;
}

void rs_beat(void) {
  uint64_t monotonic = 0;
  rs_ticks now = read_clocks(&monotonic);
  if (rs_cycle_clock_trusted && now > rs_process->origin_ticks)
    rs_process->seconds_per_tick = 1e-9 * (monotonic - rs_process->origin_monotonic) / (now - rs_process->origin_ticks);
  struct rusage usage;
  if (!getrusage(RUSAGE_SELF, &usage)) rs_process->peak_bytes = usage.ru_maxrss * 1024ull;
  if (rs_process->state == RS_STATE_RUNNING) {
    rs_process->cpu_nanoseconds = rs_nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - cpu_at_start;
    rs_process->program_threads = count_program_threads();
  }
  rs_process->probe_bytes = __atomic_load_n(&rs_held_bytes, __ATOMIC_RELAXED);
  rs_process->heartbeat = now;
}

void rs_start_resources(void) {
  cpu_at_start = rs_nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
  list_helpers();
  rs_process->program_threads = threads_before_init;
}

static void *keep_beating(void *nothing) {
  for (;;) {
    usleep(RS_PROCESS_HEARTBEAT_MILLISECONDS * 1000);
    if (__atomic_load_n(&rs_process->state, __ATOMIC_ACQUIRE) == RS_STATE_FINISHED) break;
    if (rs_on_heartbeat) rs_on_heartbeat();
    rs_beat();
    rs_copy_if_overdue();
  }
  __atomic_store_n(&beating, false, __ATOMIC_RELEASE);
  return nothing;
}

void rs_heartbeat_start(void) {
  if (!rs_process->origin_ticks) {
    threads_before_init = count_threads();
    rs_process->origin_ticks = read_clocks(&rs_process->origin_monotonic);
    rs_process->origin_realtime = rs_nanoseconds(CLOCK_REALTIME);
    rs_process->seconds_per_tick = 1e-9;
    rs_beat();
  }
  if (!__atomic_exchange_n(&beating, true, __ATOMIC_ACQ_REL)) rs_start_thread(keep_beating, "rankscope");
}
