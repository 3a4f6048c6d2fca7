/* The sampler, which finds out what the program's threads do outside MPI calls.
 *
 * A timer on each thread's CPU clock sends it a signal, whose handler walks the stack. A thread that is asleep gets no
 * signal, which would end its system call early; the observer, a thread of the probe, walks its stack from outside.
 * Both put their samples into queues. The heartbeat empties those into the host file, since that needs the lock. */
#pragma once
#include <signal.h>
#include <ucontext.h>

#include "stacks/walk.h"
#include "threads/threads.h"

#pragma GCC visibility push(hidden)

/* Hardly any program uses this signal, and debuggers pass it on without stopping. */
#define RS_SIGNAL SIGVTALRM

typedef struct rs_sampled_thread rs_sampled_thread;

typedef struct {
  rs_sampled_thread *thread;
  uint64_t nanoseconds;
  rs_ticks taken;
  /* The open region and, in a traced run, the path of the thread's last MPI call. */
  rs_ref region, after;
  /* The place at which the innermost frame's function starts, or 0. */
  rs_place function;
  uint8_t state, source;
  /* It has no stack of its own, and adds its time to the observer's last sample of the thread. */
  bool continues;
  /* The stack holds one of `rs_sampling.locks`. */
  bool takes_lock;
  rs_walk walk;
} rs_sample;

/* A ring of samples with one writer and one reader. The positions count bytes and never go back. */
typedef struct {
  uint64_t written, read;
  char *bytes;
} rs_queue;

enum { RS_ALIASING_BINS = 64 };
/* The memory in which one thread takes and queues its samples. It is not on the stack, which may be a small one of
 * the program's. */
typedef struct {
  rs_sample sample;
  rs_copied_page stack, python;
  rs_queue queue;
  stack_t signal_stack;
  /* For each bin of stacks, how many perf samples the timer's samples lead one to expect, and how many there were. */
  struct {
    float expected[RS_ALIASING_BINS], seen[RS_ALIASING_BINS];
    unsigned samples;
  } aliasing;
} rs_workspace;

/* When a thread ends, the next new one takes its slot over, with its workspace, its record and its totals. */
struct rs_sampled_thread {
  /* 0 while the slot is free, and -1 while its thread is starting. */
  pid_t tid;
  pthread_t handle;
  const struct rs_here *here;
  void *(*start)(void *), *argument;
  rs_workspace *workspace;
  /* The signal is known not to be blocked in this thread. */
  bool reachable;
  /* It had blocked the signal when it last set its mask. /proc cannot tell, since `sigwait` and `ppoll` lift the mask
   * while they sleep. */
  bool blocks_signal;

  /* It leaves its CPU so often that a perf event, which adds a microsecond each time, would slow it. */
  bool switches_often;
  bool has_timer;
  int timer;
  void *perf_page;
  uint64_t perf_period;
  /* The CPU clock up to which the timer's samples stand, and the CPU time that no sample stood for when the timer was
   * deleted. */
  uint64_t cpu_at_sample, unsampled;
  /* When the handler last returned, and how long it had taken. */
  rs_ticks handler_left, handler_ticks;

  /* The observer's last look at the thread. `at` is 0 before the first. */
  struct {
    uint64_t at, cpu, queued, sleeps;
    enum { RS_SEEN_RUNNING, RS_SEEN_BLOCKED, RS_SEEN_IN_MPI, RS_SEEN_PAUSED } state;
    /* All its time asleep, and the part that no look has found a stack for yet. */
    uint64_t asleep, unplaced;
  } seen;

  /* The heartbeat copies the totals to the record. */
  rs_sampled_thread_record totals, *record;
  rs_sample_record *last_blocked;
};

enum { RS_LOCK_FUNCTIONS = 8 };
extern struct rs_sampling {
  /* Between Init and Finalize, unless the sampler has been refused. */
  bool active;
  uint8_t refusal, source;
  bool thread_overflow;
  uint64_t period;
  size_t queue_bytes;
  rs_ticks gave_way_at;
  /* The thread that called Init, and its tables, which outlive it. */
  rs_sampled_thread *main_thread;
  const rs_thread *main_tables;
  rs_workspace *observer;
  uint64_t observer_nanoseconds;
  /* Where `omp_get_wtime` and `sched_yield` start. A thread in the first is working, although it is inside the
   * OpenMP runtime; a worker thread in the second is idle. */
  rs_place openmp_clock, yield;
  /* Where the C library's functions start that wait for a lock as if it were a condition variable. */
  rs_place locks[RS_LOCK_FUNCTIONS];
} rs_sampling;

/* ---- sampling.c ---- */

/* At the end of Init, in the thread that called it. */
void rs_sampling_start(void);
/* At Finalize, Abort or exit. */
void rs_sampling_stop(void);
/* Ends sampling for good, with an RS_REFUSAL_ reason. Before Init it keeps sampling from starting. */
void rs_give_way(unsigned refusal);
/* Does so if the program has set a timer of CPU time. */
void rs_give_way_to_cpu_timer(void);
/* Whether the program was built with a sanitizer that follows its threads and signals. */
bool rs_has_sanitizer(void);
/* Brings the table of loaded code up to date from one of the probe's own threads, and then calls `also`, if given.
 * Gives whether the table has changed. */
bool rs_update_code_in_background(void (*also)(void));

/* ---- threads.c: the program's threads ---- */

extern rs_sampled_thread rs_sampled_threads[];
/* How many slots have ever been used, and how many are now. */
extern unsigned rs_sampled_slots, rs_sampled_alive;
extern __thread rs_sampled_thread *rs_sampled_self __attribute__((tls_model("initial-exec")));
#define RS_FOR_SAMPLED_THREADS(thread)                 \
  for (rs_sampled_thread *thread = rs_sampled_threads; \
       thread < rs_sampled_threads + __atomic_load_n(&rs_sampled_slots, __ATOMIC_ACQUIRE); thread++)

/* Whether this process keeps track of its threads. A child of vfork, which shares its parent's memory, does not. */
bool rs_follows_threads(void);
/* Guards the slots, the timers and the signal's action. It blocks all signals, so a signal handler may take it too.
 * Nothing that holds it may allocate or take another lock. */
void rs_sampling_lock(void);
void rs_sampling_unlock(void);
/* For a thread of the program, or with NULL for the observer. */
rs_workspace *rs_new_workspace(const rs_sampled_thread *thread);
/* Gives the calling thread a slot if it has none, and makes it ready for the signal. */
rs_sampled_thread *rs_prepare_own_thread(void);

/* ---- signals.c: sharing the signal with the program ---- */

/* Installs the handler, or puts the program's own action back and discards our pending signals. Both need the lock. */
void rs_take_signal(void);
void rs_return_signal(void);
/* False if the program has replaced the handler without going through the C library. Needs the lock. */
bool rs_still_has_signal(void);
/* Unblocks the signal in the calling thread; false if the sampler does not have the signal. */
bool rs_open_mask(void);
/* Gives the calling thread the mask that the program believes it to have. */
void rs_restore_mask(void);
/* Notes whether the calling thread has really blocked the signal, unless it is known to be reachable. */
void rs_note_mask(void);
/* Lets the calling thread handle signals on the stack in its workspace, unless it has one of the program's; or stops.
 */
void rs_lend_signal_stack(const rs_workspace *workspace);
void rs_withdraw_signal_stack(const rs_workspace *workspace);

/* ---- timers.c. All but the first two need the lock. ---- */

/* The source to start with, or -1 if the kernel has no safe one. */
int rs_choose_source(void);
/* A thread's CPU clock, or 0 once it has ended. */
uint64_t rs_cpu_of(const rs_sampled_thread *thread);
void rs_start_timer(rs_sampled_thread *thread);
/* Opens the thread's perf event, or changes its period. It takes a descriptor for a moment, so only the observer may.
 */
void rs_start_perf(rs_sampled_thread *thread);
void rs_stop_timers(rs_sampled_thread *thread);

/* ---- sample.c: taking one sample ---- */

/* Whether samples count now: the rank is within its wall time, and recording is neither paused nor over. */
RS_ALWAYS_INLINE bool rs_may_sample(void) {
  return !(__atomic_load_n(&rs_modes, __ATOMIC_RELAXED) &
           (RS_MODE_OFF | RS_MODE_PAUSED | RS_MODE_FULL | RS_MODE_UNCREDITED));
}
/* Whether a thread with this stack pointer is inside an MPI call. The guard alone does not tell, since a longjmp may
 * have left its call. */
RS_ALWAYS_INLINE bool rs_is_in_mpi(const struct rs_here *here, rs_word stack) { return stack <= here->guard; }
/* Fills in the workspace's sample but for its time and source. Gives the RS_CODE_ traits of the code that is running,
 * or that has called the C library. The thread may be another one, if it is asleep. */
uint32_t rs_take_stack(rs_workspace *workspace, rs_sampled_thread *thread, rs_cursor cursor);
void rs_sample_running_thread(rs_sampled_thread *thread, unsigned source, const ucontext_t *context);

/* ---- observer.c ---- */

bool rs_start_observer(void);
/* Has the observer look for a newly loaded library at once. A signal handler may call this. */
void rs_report_unknown_code(void);
/* Starts or ends the account of a thread's time. Both need the lock. */
void rs_open_account(rs_sampled_thread *thread);
void rs_close_account(rs_sampled_thread *thread);

/* ---- records.c ---- */

/* Queues the workspace's sample. A signal handler may call this. */
void rs_queue_sample(rs_workspace *workspace);
/* Moves all queued samples, the threads' totals and the sampler's state into the host file. */
void rs_record_samples(void);

#pragma GCC visibility pop
