/* The observer: a thread of the probe that accounts for the time in which the program's threads are not on a CPU.
 *
 * Between two looks, that time is the wall time less the CPU time. The kernel says how much of it the thread was queued
 * for a CPU, and in the rest it was asleep. Time asleep goes to the stacks at which the two looks found the thread. Say
 * that a thread slept for 8 of 10 ms, and is found in `read` at both looks: `read` gets 8 ms. If neither look finds it
 * asleep, the 8 ms wait for the next look that does. */
#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "sampling/sampling.h"

/* Looks are this far apart while threads fall asleep and wake up, and ten times as far otherwise. */
#define SHORT_PAUSE (RS_SECOND / 100)

/* Raw system calls keep tools that follow the program's files from seeing descriptors which are not the program's. */
static const char *read_task_file(const rs_sampled_thread *thread, const char *name) {
  static char text[8192];
  snprintf(text, sizeof text, "/proc/self/task/%d/%s", thread->tid, name);
  long file = syscall(SYS_openat, (long)AT_FDCWD, text, (long)O_RDONLY);
  long length = file < 0 ? 0 : syscall(SYS_read, file, text, sizeof text - 1);
  if (file >= 0) syscall(SYS_close, file);
  text[length > 0 ? length : 0] = 0;
  return text;
}

static uint64_t number_after(const char *text, const char *label, int base) {
  const char *found = strstr(text, label);
  return found ? strtoull(found + strlen(label), NULL, base) : 0;
}

static uint64_t time_queued(const rs_sampled_thread *thread) {
  return number_after(read_task_file(thread, "schedstat"), " ", 10);
}

/* ---- Placing time asleep ---- */

static void queue_without_stack(rs_sampled_thread *thread, uint64_t nanoseconds, bool continues) {
  rs_sample *sample = &rs_sampling.observer->sample;
  memset(sample, 0, offsetof(rs_sample, walk.frames));
  sample->thread = thread;
  sample->nanoseconds = nanoseconds;
  sample->taken = continues ? rs_now() : 0;
  sample->state = RS_THREAD_BLOCKED;
  sample->source = RS_SOURCE_OBSERVER;
  sample->continues = continues;
  rs_queue_sample(rs_sampling.observer);
}

/* Gives time to where the last look found the thread. */
static void continue_sleep(rs_sampled_thread *thread, uint64_t nanoseconds) {
  if (thread->seen.state == RS_SEEN_BLOCKED) queue_without_stack(thread, nanoseconds, true);
  if (thread->seen.state == RS_SEEN_IN_MPI)
    __atomic_add_fetch(&thread->totals.mpi_nanoseconds, nanoseconds, __ATOMIC_RELAXED);
  if (thread->seen.state == RS_SEEN_RUNNING) thread->seen.unplaced += nanoseconds;
}

typedef struct {
  /* The number of the system call, or -1 in a page fault. */
  long number;
  rs_word arguments[6];
  rs_cursor frame;
} system_call;

static bool find_system_call(const rs_sampled_thread *thread, system_call *call) {
  char *text = (char *)read_task_file(thread, "syscall");
  if (!*text || *text == 'r') return false;
  *call = (system_call){.number = strtol(text, &text, 10)};
  for (int at = 0; at < 6 && call->number >= 0; at++) call->arguments[at] = strtoull(text, &text, 16);
  call->frame.stack = strtoull(text, &text, 16);
  /* In a system call the address is that of the next instruction, as a return address is. */
  call->frame.address = strtoull(text, &text, 16) + (call->number < 0);
  return call->frame.stack;
}

/* Condition variables, barriers, semaphores and joins all sleep on a futex, until another thread has work or is done.
 * A mutex does too, with the value 2, and so does Python's own lock, with a time limit. Those are locks. Other
 * locks of the C library can be told only by their functions. */
static bool waits_for_thread(const system_call *call, uint32_t running) {
  if (call->number != SYS_futex || rs_sampled_alive < 2 || rs_sampling.observer->sample.takes_lock) return false;
  int operation = call->arguments[1] & FUTEX_CMD_MASK;
  if (running & RS_CODE_INTERPRETER && call->arguments[3]) return false;
  return operation == FUTEX_WAIT_BITSET || (operation == FUTEX_WAIT && (uint32_t)call->arguments[2] != 2);
}

/* Finds where the thread sleeps, if it does, and shares `asleep` between there and where it was at the last look. */
static void place_sleep(rs_sampled_thread *thread, uint64_t asleep) {
  system_call call;
  uint64_t cpu = rs_cpu_of(thread);
  bool sleeps = find_system_call(thread, &call);
  uint64_t earlier = !sleeps ? asleep : thread->seen.state == RS_SEEN_RUNNING ? 0 : asleep / 2;
  continue_sleep(thread, earlier);
  thread->seen.state = RS_SEEN_RUNNING;
  if (!sleeps) return;
  thread->seen.unplaced += asleep - earlier;

  bool in_mpi = rs_is_in_mpi(thread->here, call.frame.stack);
  uint32_t running = in_mpi ? 0 : rs_take_stack(rs_sampling.observer, thread, call.frame);
  /* If the thread has run in the meantime, its stack has changed under the walk. */
  if (rs_cpu_of(thread) != cpu) return;
  uint64_t nanoseconds = thread->seen.unplaced;
  thread->seen.unplaced = 0;
  thread->seen.state = in_mpi ? RS_SEEN_IN_MPI : RS_SEEN_BLOCKED;
  if (in_mpi) return continue_sleep(thread, nanoseconds);
  rs_sample *sample = &rs_sampling.observer->sample;
  sample->state = running & RS_CODE_OPENMP || waits_for_thread(&call, running) ? RS_THREAD_IDLE : RS_THREAD_BLOCKED;
  sample->source = RS_SOURCE_OBSERVER;
  sample->nanoseconds = nanoseconds;
  rs_queue_sample(rs_sampling.observer);
}

/* ---- The account of a thread's time ---- */

typedef struct {
  uint64_t wall, on_cpu, off_cpu;
} interval;

static interval end_interval(rs_sampled_thread *thread) {
  uint64_t now = rs_nanoseconds(CLOCK_MONOTONIC), cpu = rs_cpu_of(thread);
  interval passed = {now - thread->seen.at, cpu > thread->seen.cpu ? cpu - thread->seen.cpu : 0, 0};
  passed.off_cpu = passed.wall > passed.on_cpu ? passed.wall - passed.on_cpu : 0;
  thread->seen.at = now;
  thread->seen.cpu += passed.on_cpu;
  thread->totals.cpu_nanoseconds += passed.on_cpu;
  if (cpu && thread->here->thread) thread->totals.calls = thread->here->thread->ref;
  return passed;
}

void rs_open_account(rs_sampled_thread *thread) {
  if (!rs_sampling.active || thread->tid <= 0) return;
  thread->seen.at = rs_nanoseconds(CLOCK_MONOTONIC);
  thread->seen.cpu = rs_cpu_of(thread);
  thread->seen.state = RS_SEEN_RUNNING;
  thread->seen.queued = thread->seen.sleeps = UINT64_MAX;
}

void rs_close_account(rs_sampled_thread *thread) {
  if (!thread->seen.at) return;
  interval passed = end_interval(thread);
  /* Only the observer may read files, so a thread that was last seen running is taken to have gone on as before. */
  double share = thread->seen.asleep / (thread->seen.asleep + thread->totals.queued_nanoseconds + 1.0);
  uint64_t asleep = thread->seen.state == RS_SEEN_RUNNING ? share * passed.off_cpu : passed.off_cpu;
  continue_sleep(thread, asleep);
  thread->totals.queued_nanoseconds += passed.off_cpu - asleep;
  if (thread->seen.unplaced > rs_sampling.period) queue_without_stack(thread, thread->seen.unplaced, false);
  thread->seen.at = thread->seen.unplaced = 0;
}

/* The part of the time off the CPU in which the thread was asleep. The rest includes what a hypervisor has taken. */
static uint64_t time_asleep(rs_sampled_thread *thread, interval passed) {
  uint64_t queued = time_queued(thread);
  const char *status = read_task_file(thread, "status");
  uint64_t sleeps = number_after(status, "\nvoluntary_ctxt_switches:", 10);
  enum { SWITCHES_AT_START = 1000, LEAST_CPU_PER_SWITCH = 400000 };
  uint64_t switches = sleeps + number_after(status, "\nnonvoluntary_ctxt_switches:", 10);
  thread->switches_often = switches > SWITCHES_AT_START + thread->seen.cpu / LEAST_CPU_PER_SWITCH;
  bool slept = sleeps != thread->seen.sleeps || thread->seen.state != RS_SEEN_RUNNING || !strstr(status, "\nState:\tR");
  /* At the first look the kernel's totals reach back to before the account was opened. */
  uint64_t in_queue = queued >= thread->seen.queued ? queued - thread->seen.queued : queued;
  if (!passed.on_cpu) in_queue = 0;
  /* The kernel counts a wait in the queue only once it is over, so the last look may have taken it for sleep. */
  uint64_t earlier = in_queue > passed.off_cpu ? in_queue - passed.off_cpu : 0;
  if (earlier > thread->seen.unplaced) earlier = thread->seen.unplaced;
  thread->seen.unplaced -= earlier;
  thread->totals.queued_nanoseconds += earlier;
  thread->seen.queued = queued;
  thread->seen.sleeps = sleeps;
  return slept && passed.off_cpu > in_queue ? passed.off_cpu - in_queue : 0;
}

/* Gives whether the thread has both run and slept since the last look. `late` says that the observer overslept. */
static bool look_at(rs_sampled_thread *thread, bool late) {
  interval passed = end_interval(thread);
  if (!rs_may_sample()) return thread->seen.state = RS_SEEN_PAUSED, false;
  if (!passed.on_cpu && !late && (thread->seen.state == RS_SEEN_BLOCKED || thread->seen.state == RS_SEEN_IN_MPI))
    return continue_sleep(thread, passed.off_cpu), false;
  /* A thread that has hardly left its CPU is not worth reading files for. */
  bool stayed = passed.off_cpu < passed.wall / 100 && thread->seen.sleeps != UINT64_MAX;
  bool was_paused = thread->seen.state == RS_SEEN_PAUSED;
  uint64_t asleep = stayed || late ? 0 : time_asleep(thread, passed);
  if (!was_paused) thread->totals.queued_nanoseconds += passed.off_cpu - asleep;
  if (!asleep) return thread->seen.state = RS_SEEN_RUNNING, false;
  thread->seen.asleep += asleep;
  place_sleep(thread, asleep);
  return asleep > passed.wall / 50;
}

/* A thread that is older than the sampler may really have blocked the signal. A timer would then leave one pending. */
static void start_interrupting(rs_sampled_thread *thread, unsigned round) {
  if (!thread->reachable && round % 16 == 0) {
    uint64_t blocked = number_after(read_task_file(thread, "status"), "\nSigBlk:", 16);
    thread->reachable = !thread->blocks_signal && !(blocked >> (RS_SIGNAL - 1) & 1);
    thread->totals.unreachable = !thread->reachable;
    rs_start_timer(thread);
  }
  /* A perf event is costly to open, so one that only checks the timer is opened once the thread has run for a while. */
  if (thread->totals.source == RS_SOURCE_PERF || thread->seen.cpu > SHORT_PAUSE) rs_start_perf(thread);
}

/* ---- The thread ---- */

/* With the program's table of descriptors, a file that the observer opens could take a number which the program is
 * about to get, or the program could close it. */
static bool take_own_descriptors(void) {
  enum { UNSHARE_FIRST = 2 };
  if (!syscall(SYS_close_range, 0L, (long)~0u, (long)UNSHARE_FIRST)) return true;
  if (syscall(SYS_unshare, (long)CLONE_FILES)) return false;
  rs_sampled_thread self = {.tid = syscall(SYS_gettid)};
  for (long file = number_after(read_task_file(&self, "status"), "\nFDSize:", 10); file--;) syscall(SYS_close, file);
  return true;
}

static bool observing;

/* Gives whether any thread has both run and slept. */
static bool look_at_all(unsigned round, bool late) {
  bool restless = false;
  RS_FOR_SAMPLED_THREADS(thread) {
    rs_sampling_lock();
    if (thread->seen.at) {
      restless |= look_at(thread, late);
      start_interrupting(thread, round);
    }
    rs_sampling_unlock();
  }
  return restless;
}

static bool keeps_observing(void) {
  /* The C library starts gprof's timer without passing the probe's stand-in for setitimer. */
  rs_give_way_to_cpu_timer();
  rs_sampling_lock();
  bool replaced = rs_sampling.active && !rs_still_has_signal();
  bool goes_on = observing = rs_sampling.active && !replaced;
  rs_sampling_unlock();
  if (replaced) rs_give_way(RS_REFUSAL_SIGNAL_IN_USE);
  return goes_on;
}

/* A futex, which is 1 from a report of unknown code until the observer wants to hear the next. */
static uint32_t unknown_code;

void rs_report_unknown_code(void) {
  if (!__atomic_exchange_n(&unknown_code, 1, __ATOMIC_SEQ_CST))
    syscall(SYS_futex, &unknown_code, (long)FUTEX_WAKE_PRIVATE, 1L);
}

/* A library may be opened, used and closed within one pause, so a report is attended to at once. If it was of no new
 * library but of generated code, further ones wait for the next pause. */
static void pause_until(uint64_t end) {
  struct timespec limit = {end / RS_SECOND, end % RS_SECOND};
  uint32_t heard = 0;
  do {
    __atomic_store_n(&unknown_code, heard, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, &unknown_code, (long)FUTEX_WAIT_BITSET_PRIVATE, (long)heard, &limit, NULL,
            (long)FUTEX_BITSET_MATCH_ANY);
    heard = !rs_update_code_in_background(NULL);
  } while (rs_nanoseconds(CLOCK_MONOTONIC) < end);
}

static void *observe(void *nothing) {
  /* After a thread has both run and slept, the pauses stay short for ALERT_LOOKS looks. A pause is at least
   * LEAST_PAUSE_PER_WORK times the CPU time of the last look, so the observer takes at most 1% of a CPU. */
  enum { ALERT_LOOKS = 30, LEAST_PAUSE_PER_WORK = 100 };
  if (!take_own_descriptors()) rs_give_way(RS_REFUSAL_CALL_REFUSED);
  uint64_t random = rs_now(), cpu = 0, earlier = rs_sampling.observer_nanoseconds;
  bool late = false;
  for (unsigned round = 0, alert = ALERT_LOOKS; keeps_observing(); round++) {
    alert = look_at_all(round, late) ? ALERT_LOOKS : alert - (alert > 0);
    uint64_t work = rs_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - cpu, pause = (alert ? 1 : 10) * SHORT_PAUSE;
    rs_sampling.observer_nanoseconds = earlier + (cpu += work);
    if (pause < work * LEAST_PAUSE_PER_WORK) pause = work * LEAST_PAUSE_PER_WORK;
    if (pause > RS_SECOND / 2) pause = RS_SECOND / 2;
    /* Irregular pauses keep the looks from falling into step with the program. */
    pause = pause / 2 + (random = rs_mix(random, round)) % pause;
    uint64_t before = rs_nanoseconds(CLOCK_MONOTONIC);
    pause_until(before + pause);
    /* The whole process was stopped, which is no fault of the code that it stopped in. */
    late = rs_nanoseconds(CLOCK_MONOTONIC) - before > pause + RS_SECOND;
  }
  return nothing;
}

bool rs_start_observer(void) {
  rs_sampling_lock();
  bool runs = observing;
  observing = true;
  rs_sampling_unlock();
  return runs || rs_start_thread(observe, "rankscope-look");
}
