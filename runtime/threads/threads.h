/* Each thread's tables, and the thread-local state of the call in progress. */
#pragma once
#include "mpi/library.h"
#include "store/store.h"

#pragma GCC visibility push(hidden)

typedef struct {
  /* The return address and the stack pointer of the code that made a call, and where its frame pointer was saved. */
  rs_word address, stack;
  const rs_word *frame;
} rs_caller;

/* How a thread has lately called one cheap function; see calls/pace.c. */
typedef struct {
  /* The length of the current batch of untimed calls, how many of them are left, and the coarse clock at its start. */
  uint32_t batch, untimed_left;
  uint64_t coarse_time;
  /* The time that an untimed call is given, and that of the last timed poll that found something. */
  uint32_t estimate, successful_poll;
  /* When the latest timed call began. */
  rs_ticks entered;
  /* The calls since `streak_began`, all of which did nothing, and the mean time from one to the next before that. */
  uint64_t streak;
  rs_ticks streak_began, period;
  rs_ticks timed_until;
} rs_pace;

typedef struct rs_thread rs_thread;

enum { RS_SHAPE_CACHE_BITS = 10, RS_TYPE_CACHE_BITS = 8 };
struct rs_thread {
  rs_thread_record *record;
  /* The ref of the open region. */
  uint64_t region;
  /* From `rs_counter_hash` to cached counters. */
  rs_map counters;
  /* From stack signatures to the refs of their paths. */
  rs_map paths;
  /* Takes the call state of local calls, which readers are not shown. */
  rs_thread_record *local_record;
  rs_ref ref;
  /* Arrays for the requests of one Wait or Test call, and how many they hold. */
  int capacity;
  MPI_Request *handles;
  MPI_Status *statuses;
  rs_object_record **objects;
  rs_counter_record **completions;
  /* Whether the thread is counted in `rs_process->inside`. */
  bool shares_time;
  /* The measured waiting of the call in progress. */
  rs_ticks probed_wait;
  /* Takes what calls that are paused or excluded would count. */
  struct rs_cached_counter *discard;
  /* The next of all threads, the next unused one, and the one that counts calls made by callbacks. */
  rs_thread *next, *next_unused, *inner;
  rs_callback_record *callback;
  rs_probe_work_record *work;
  /* It is between `rs_begin_learning` and `rs_end_learning`. */
  volatile bool learning;
  /* When MPI last began to run a callback of the program. */
  rs_ticks callback_entered;
  /* These belong to regions/, stacks/ and trace/. */
  void *regions;
  struct rs_unwinder *unwinder;
  struct rs_trace_writer *trace;
  /* The state as of the last timed poll. */
  struct {
    /* The thread's time outside MPI. Only its growth from poll to poll has a meaning. */
    rs_ticks outside;
    /* The untimed calls since, and the ticks that were left out of the estimate for each. */
    uint32_t untimed, withheld;
    /* The thread did nothing but poll. */
    bool spinning;
    /* Its untimed calls had been given more time than had passed. */
    bool ahead;
  } polls;
  rs_pace paces[RS_CHEAP_FUNCTIONS];
  /* The sizes of types, by `rs_type_index`. */
  struct {
    uint64_t handle, bytes;
  } types[1 << RS_TYPE_CACHE_BITS];
  /* The shapes of stacks that were last seen, by `rs_shape_index`. */
  const struct rs_shape *recent[1 << RS_SHAPE_CACHE_BITS];
};
extern rs_thread *rs_threads;

extern __thread struct rs_here {
  rs_thread *thread;
  /* The stack pointer of the caller of the MPI call in progress, or 0. Calls from deeper down are MPI's own. */
  rs_word guard;
  /* While a Fortran binding is on its way to the C function: RS_AWAITING of that, and who called the binding. */
  uint32_t awaited;
  const rs_caller *binding;
  /* The call in progress may run the program's attribute callbacks. */
  bool callbacks;
} rs_here __attribute__((tls_model("initial-exec")));
#define RS_AWAITING(id) ((id) + 1u)
#define RS_AWAITED_BY_CALLBACK (1u << 31)

/* The folders that depend on this one keep their tables in `rs_thread`. `prepare` sets them up in a new one, with the
 * lock held. `finish` runs in a thread that is ending, whose `rs_thread` a later thread will take over. */
void rs_threads_start(void (*prepare)(rs_thread *), void (*finish)(rs_thread *));
/* The calling thread's tables. Only while RS_MODE_OFF is clear. */
rs_thread *rs_this_thread(void);
rs_thread *rs_inner_thread(rs_thread *outer);
/* Gives the function to hand to MPI in place of a callback of the program. It behaves the same; see callbacks.c. */
rs_word rs_watch_callback(rs_word callback);
/* Fills the time intervals of `record->activity` that end before `to`. A call from `from` to `to` is about to be added
 * to its time in MPI. */
void rs_close_bins(rs_thread *thread, rs_ticks from, rs_ticks to);

/* Whether a record's call state is that of a call in progress. */
RS_ALWAYS_INLINE bool rs_is_in_call(const rs_thread_record *now) {
  return now->entered > now->left && now->entered > now->polled;
}

/* "Learning" is the probe's work on a new stack or counter. The next two functions time that work, and samples
 * that fall into it are dropped. */
static inline rs_ticks rs_begin_learning(rs_thread *thread) {
  thread->learning = true;
  return rs_now();
}

static inline void rs_end_learning(rs_thread *thread, rs_ticks began) {
  if (!(rs_modes & RS_MODE_UNCREDITED)) thread->work->learning_ticks += rs_now() - began;
  thread->learning = false;
}

/* Later calls of this thread carry this region record, or none for 0. */
RS_ALWAYS_INLINE void rs_set_region(rs_thread *thread, rs_ref region) { thread->region = region; }

#pragma GCC visibility pop
