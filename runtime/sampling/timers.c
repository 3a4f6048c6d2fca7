/* The two sources of the signal. Neither ever interrupts a system call. Both are made by raw system calls, since older
 * C libraries keep timers in another library. */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "sampling/sampling.h"

/* The kernel's number for the CPU clock of any thread of this process. */
static clockid_t clock_of(const rs_sampled_thread *thread) { return ~(unsigned)thread->tid << 3 | 6; }

uint64_t rs_cpu_of(const rs_sampled_thread *thread) {
  struct timespec time;
  return syscall(SYS_clock_gettime, (long)clock_of(thread), &time) ? 0 : time.tv_sec * RS_SECOND + time.tv_nsec;
}

/* From these versions on, a CPU timer expires on the way back to user mode. Before, it could do so in a system call. */
static bool timers_are_safe(void) {
#if defined(__x86_64__)
  enum { FIRST = 5009 };
#else
  enum { FIRST = 5016 };
#endif
  struct utsname system;
  int major, minor;
  return !uname(&system) && sscanf(system.release, "%d.%d", &major, &minor) == 2 && 1000 * major + minor >= FIRST;
}

static bool perf_refused;

static int open_perf(pid_t tid, uint64_t period) {
  struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE, .size = sizeof event, .config = PERF_COUNT_SW_TASK_CLOCK};
  event.sample_period = period;
  event.exclude_kernel = event.exclude_hv = 1;
  return perf_refused ? -1 : syscall(SYS_perf_event_open, &event, (long)tid, -1L, -1L, 0L);
}

int rs_choose_source(void) {
  /* Timers fire on the kernel's tick, which comes 250 times a second on most systems. */
  enum { LEAST_TIMER_PERIOD = 4000000 };
  /* A filter of system calls may end the process for this one. */
  perf_refused = prctl(PR_GET_SECCOMP) > 0;
  if (timers_are_safe() && rs_sampling.period >= LEAST_TIMER_PERIOD) return RS_SOURCE_TIMER;
  int event = open_perf(0, 0);
  if (event < 0) return timers_are_safe() ? RS_SOURCE_TIMER : -1;
  syscall(SYS_close, (long)event);
  return RS_SOURCE_PERF;
}

static bool can_interrupt(rs_sampled_thread *thread) {
  if (!rs_sampling.active || thread->tid <= 0 || !thread->reachable) return false;
  if (rs_sampling.source == RS_SOURCE_PERF) thread->totals.source = RS_SOURCE_PERF;
  return thread->workspace || (thread->workspace = rs_new_workspace(thread));
}

/* The timer goes on where that of the slot's last thread stopped, so threads that live for less than a period get
 * their share of samples. */
void rs_start_timer(rs_sampled_thread *thread) {
  if (thread->has_timer || !can_interrupt(thread) || thread->totals.source != RS_SOURCE_TIMER) return;
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = RS_SIGNAL};
  event.sigev_value.sival_ptr = &rs_sampling;
  event._sigev_un._tid = thread->tid;
  thread->has_timer = !syscall(SYS_timer_create, (long)clock_of(thread), &event, &thread->timer);
  thread->totals.unreachable = !thread->has_timer;
  if (!thread->has_timer) return;
  thread->cpu_at_sample = rs_cpu_of(thread) - thread->unsampled;
  /* A timer that is due at once would fire at once, even in a thread that is asleep. */
  uint64_t period = rs_sampling.period, least = period / 32;
  uint64_t first = thread->unsampled + least < period ? period - thread->unsampled : least;
  struct itimerspec times = {{period / RS_SECOND, period % RS_SECOND}, {first / RS_SECOND, first % RS_SECOND}};
  syscall(SYS_timer_settime, (long)thread->timer, 0L, &times, NULL);
}

static void stop_timer(rs_sampled_thread *thread) {
  if (!thread->has_timer) return;
  syscall(SYS_timer_delete, (long)thread->timer);
  thread->has_timer = false;
  uint64_t cpu = rs_cpu_of(thread);
  thread->unsampled = cpu ? cpu - thread->cpu_at_sample : 0;
}

static void stop_perf(rs_sampled_thread *thread) {
  if (thread->perf_page) munmap(thread->perf_page, getpagesize());
  thread->perf_page = NULL;
  thread->perf_period = 0;
}

void rs_stop_timers(rs_sampled_thread *thread) {
  stop_timer(thread);
  stop_perf(thread);
}

/* Beside a timer, the event only checks the timer's samples, at a quarter of the rate. Its period is no simple multiple
 * of a millisecond, so that no program's step is locked to it. */
void rs_start_perf(rs_sampled_thread *thread) {
  if (!can_interrupt(thread)) return;
  bool is_source = thread->totals.source == RS_SOURCE_PERF;
  if (thread->switches_often && !is_source) return stop_perf(thread);
  uint64_t period = rs_sampling.period * (is_source ? 0.954915 : 3.81966);
  if (thread->perf_period == period) return;
  if (is_source) stop_timer(thread);
  stop_perf(thread);
  thread->perf_period = period;
  long event = open_perf(thread->tid, period);
  if (event >= 0) {
    /* The mapping keeps the event alive, so that any thread can end it. */
    struct f_owner_ex owner = {F_OWNER_TID, thread->tid};
    void *page = (void *)syscall(SYS_mmap, NULL, (long)getpagesize(), (long)PROT_READ, (long)MAP_SHARED, event, 0L);
    if (page != MAP_FAILED) thread->perf_page = page;
    if (syscall(SYS_fcntl, event, (long)F_SETSIG, (long)RS_SIGNAL) ||
        syscall(SYS_fcntl, event, (long)F_SETOWN_EX, &owner))
      stop_perf(thread);
    if (thread->perf_page) syscall(SYS_fcntl, event, (long)F_SETFL, (long)O_ASYNC);
    syscall(SYS_close, event);
  }
  if (is_source) thread->totals.unreachable = !thread->perf_page;
}
