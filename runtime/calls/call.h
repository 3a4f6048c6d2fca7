/* The way through every wrapper: enter the call and find its path, start the clock, stop it, and leave.
 *
 * A wrapper has one body and two ways into it. The quick way is for frequent functions while no mode is on: there
 * `call->modes` is the constant 0, so the compiler drops all that depends on it. The general way takes any call. */
#pragma once
#include "trace/trace.h"

#pragma GCC visibility push(hidden)

/* The call in progress. */
typedef struct {
  rs_thread *thread;
  /* The record that holds the call state. */
  rs_thread_record *now;
  /* 0 if the call is paused or excluded. */
  rs_ref path;
  uint32_t modes;
  rs_ticks entered, left;
  /* What `rs_here.guard` was before. */
  rs_word outer_guard;
  /* NULL but for a cheap function on the quick way. Such a call may be `untimed`; see pace.c. */
  rs_pace *pace;
  bool untimed;
} rs_call;

/* RS_WRAPPER defines the wrapper for one of MPI's names, which the linker's --wrap or mpi/redirect.c puts in its place.
 *
 * In a static link only the wrapper itself names the real function, with RS_LINKED. So a name that this MPI lacks is
 * no error: its wrapper is unused, and the linker drops it. */
#define RS_WRAPPER(result, symbol, ...) result __wrap_##symbol(__VA_ARGS__)
#ifdef RS_STATIC
#define RS_LINKED(symbol, id, name)     \
  extern rs_word __real_##symbol(void); \
  rs_functions[id].next[name] = (void *)__real_##symbol
#else
#define RS_LINKED(symbol, id, name)
#endif

/* These describe the caller of the function that they stand in. */
#define RS_CALLER_ADDRESS ((rs_word)__builtin_return_address(0))
#define RS_CALLER_FRAME ((const rs_word *)__builtin_frame_address(0))
#if defined(__x86_64__)
#define RS_CALLER_STACK ((rs_word)__builtin_frame_address(0) + 16)
#else
#define RS_CALLER_STACK ((rs_word)__builtin_dwarf_cfa())
#endif
#define RS_CALLER ((const rs_caller){RS_CALLER_ADDRESS, RS_CALLER_STACK, RS_CALLER_FRAME})

/* ---- early.c ---- */

/* Keeps a call from before Init until there is a file to count it in. */
void rs_count_early(unsigned id, uint64_t nanoseconds);
/* Counts the calls that were kept, at the end of Init. */
void rs_count_early_calls(void);

/* ---- pace.c. A call is `idle` if it has succeeded and, if it is a poll, has found nothing. ---- */

/* Before a batch, so many calls in a row must have been idle, and less than `slow_ticks` apart on average. */
enum { RS_LEAST_STREAK = 32 };
/* Notes the end of a timed call, and may start a batch of untimed ones. */
void rs_pace_timed_call(rs_thread *thread, rs_pace *pace, rs_ticks left, bool idle);
/* Ends a batch at an untimed call that may have been slow, and gives the time at which that call probably began. */
rs_ticks rs_guess_entry(rs_thread *thread, rs_pace *pace, rs_ticks left, bool idle);

/* ---- entry.c ---- */

enum { RS_MOST_WORDS = 20 };
bool rs_enter_slowly(rs_call *call, unsigned id, unsigned name, const rs_caller *caller);
/* Whether a collective that was not entered still needs the barrier that the other ranks add before it. */
bool rs_owes_barrier(unsigned id, unsigned name, const rs_caller *caller);
/* Hands on a call that is not looked into. */
rs_word rs_pass(unsigned id, unsigned name, const rs_caller *caller, const rs_word *words, unsigned count);
/* The whole wrapper of a function that is only counted and timed. `comm` is the place of its MPI_Comm, or -1. */
rs_word rs_time_call(unsigned id, unsigned name, const rs_caller *caller, const rs_word *words, unsigned count,
                     int comm);
/* The whole wrapper of a Fortran binding. */
rs_word rs_call_binding(unsigned id, unsigned name, const rs_caller *caller, const rs_word *words, unsigned count);
/* Counts the call of a Fortran binding that has returned without calling the C function, as those for attributes do, or
 * Open MPI's for an empty list of requests. `entered` is when it began, or 0 if it was not timed. */
void rs_count_binding(unsigned id, unsigned name, rs_ticks entered);
void rs_count_failure(const rs_call *call);
/* Counts a send or receive whose peer is MPI_PROC_NULL. `serial` is that of its request, or 0. */
void rs_count_without_peer(const rs_call *call, const rs_comm *comm, uint32_t serial);

/* A binding marks the C call that will follow as the program's own. `rs_end_binding` must come after it. */
RS_ALWAYS_INLINE void rs_begin_binding(const rs_caller *caller, uint32_t awaited) {
  rs_here.binding = caller;
  rs_here.awaited = awaited;
  rs_here.guard = caller->stack;
}

RS_ALWAYS_INLINE void rs_end_binding(rs_word outer_guard) {
  rs_here.awaited = 0;
  rs_here.guard = outer_guard;
}

/* ---- Entering and leaving ---- */

RS_ALWAYS_INLINE rs_ticks rs_clock(const rs_call *call) {
  return rs_unlikely(call->modes & RS_MODE_SYSTEM_CLOCK) ? rs_nanoseconds(CLOCK_MONOTONIC) : rs_cycle_clock();
}

/* A local call waits for nobody and ends no compute burst, so readers go on seeing the call before it. */
RS_ALWAYS_INLINE rs_thread_record *rs_state_record(const rs_thread *thread, unsigned traits) {
  return traits & RS_TRAIT_LOCAL ? thread->local_record : thread->record;
}

/* Enters a call that the program itself makes, directly or through a Fortran binding, while no mode is on but those
 * `allowed`. For any other call it changes nothing and gives false. `cheap` is the place of the function's pace, or -1.
 */
RS_ALWAYS_INLINE bool rs_try_entering(rs_call *call, unsigned id, unsigned name, unsigned traits, int cheap,
                                      rs_caller caller, uint32_t allowed) {
  uint32_t modes = __atomic_load_n(&rs_modes, __ATOMIC_ACQUIRE);
  rs_thread *thread = rs_here.thread;
  rs_word guard = caller.stack;
  *call = (rs_call){thread, .modes = modes & allowed, .outer_guard = rs_here.guard};
  if (rs_unlikely(modes & ~allowed) || rs_unlikely(!thread) || rs_unlikely(!rs_functions[id].plain[name])) return false;
  if (name != RS_NAME_MPI || rs_unlikely(call->outer_guard)) {
    if (rs_unlikely(rs_here.awaited != RS_AWAITING(id) || guard >= call->outer_guard)) return false;
    rs_here.awaited = 0;
    caller = *rs_here.binding;
  }
  rs_here.guard = guard;
  call->path = rs_recognise_stack(thread, id, caller);
  if (rs_unlikely(!call->path)) call->path = rs_find_path(thread, id, RS_COPY(caller));
  if (cheap >= 0) call->pace = &thread->paces[cheap];
  call->now = rs_state_record(thread, traits);
  call->now->path = call->path;
  return true;
}

/* Enters any call. It gives false for one that is not to be looked into, such as MPI's own, which goes to `rs_pass`. */
RS_INLINE bool rs_enter(rs_call *call, unsigned id, unsigned name, const rs_caller *caller) {
  enum { UNUSUAL = RS_MODE_OFF | RS_MODE_PAUSED | RS_MODE_FULL | RS_MODE_UNCREDITED | RS_MODE_PVARS };
  if (rs_likely(rs_try_entering(call, id, name, rs_facts[id].traits, -1, *caller, ~UNUSUAL))) return true;
  rs_call unusual;
  if (!rs_enter_slowly(&unusual, id, name, caller)) return false;
  *call = unusual;
  return true;
}

#define RS_INSIDE_MASK ((1ull << RS_PROCESS_INSIDE_BITS) - 1)

/* Under MPI_THREAD_MULTIPLE, the first thread to enter starts the rank's time in MPI. */
RS_ALWAYS_INLINE void rs_share_time(rs_thread *thread, rs_ticks entered) {
  uint64_t *inside = &rs_process->inside, old = __atomic_load_n(inside, __ATOMIC_RELAXED), new;
  uint64_t first = (entered - rs_process->origin_ticks) << RS_PROCESS_INSIDE_BITS;
  do {
    if (rs_unlikely((old & RS_INSIDE_MASK) == RS_INSIDE_MASK)) return;
    new = (old & RS_INSIDE_MASK || old > first ? old : first) + 1;
  } while (!__atomic_compare_exchange_n(inside, &old, new, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
  thread->shares_time = true;
}

RS_ALWAYS_INLINE void rs_credit(rs_thread *thread, rs_ticks from, rs_ticks to) {
  if (rs_unlikely(to >= thread->record->bin_end)) rs_close_bins(thread, from, to);
  thread->record->busy_ticks += to - from;
}

/* A thread that leaves takes all the time in MPI that no thread has taken yet. */
RS_ALWAYS_INLINE void rs_take_shared_time(rs_thread *thread, rs_ticks left) {
  uint64_t *inside = &rs_process->inside, old = __atomic_load_n(inside, __ATOMIC_RELAXED), new;
  rs_ticks origin = rs_process->origin_ticks, from, to;
  do {
    from = old >> RS_PROCESS_INSIDE_BITS;
    to = left - origin > from ? left - origin : from;
    new = to << RS_PROCESS_INSIDE_BITS | ((old & RS_INSIDE_MASK) - 1);
  } while (!__atomic_compare_exchange_n(inside, &old, new, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
  thread->shares_time = false;
  rs_credit(thread, origin + from, origin + to);
}

/* A poll that follows an empty one with no time for work in between starts where that one ended. The gap is the probe's
 * own cost, and would make a rank that only spins look as if it computed half the time. */
RS_ALWAYS_INLINE void rs_join_polls(rs_call *call) {
  const rs_thread_record *now = call->now;
  __auto_type polls = &call->thread->polls;
  int64_t gap = call->entered - now->busy_ticks - polls->outside;
  int64_t longest_gap = rs_spin_ticks + polls->untimed * (rs_spin_ticks + polls->withheld);
  polls->spinning = now->polled > now->left && gap < longest_gap;
  polls->ahead = call->pace && polls->spinning && gap <= 0;
  polls->untimed = 0;
  if (polls->ahead) return;
  if (polls->spinning && gap > 0 && call->entered - gap >= now->polled) call->entered -= gap - 1;
  polls->outside = call->entered - now->busy_ticks;
}

/* Starts the clock, and shows readers that the thread is in the call, once the rest of its record describes it. */
RS_INLINE void rs_start(rs_call *call, bool polls) {
  rs_thread_record *now = call->now;
  rs_pace *pace = call->pace;
  call->untimed = pace && rs_likely(pace->untimed_left) && rs_likely(pace->coarse_time == rs_coarse_clock());
  if (call->untimed) {
    call->entered = (now->left > now->polled ? now->left : now->polled) + 1;
  } else {
    call->entered = rs_clock(call);
    if (pace) pace->entered = call->entered;
    if (polls) rs_join_polls(call);
  }
  rs_publish();
  now->entered = call->entered;
  if (call->modes & RS_MODE_THREADS) rs_share_time(call->thread, call->entered);
}

RS_INLINE void rs_stop(rs_call *call) { call->left = rs_clock(call); }

/* The same for a cheap function. An untimed call ends at once in the call state, and is counted from before that. */
RS_ALWAYS_INLINE void rs_stop_cheap(rs_call *call, bool polls, bool idle) {
  rs_pace *pace = call->pace;
  if (call->untimed && rs_likely(idle) && rs_likely(pace->coarse_time == rs_coarse_clock())) {
    pace->untimed_left--;
    call->thread->polls.untimed++;
    call->left = call->entered;
    call->entered -= pace->estimate;
    return;
  }
  rs_stop(call);
  if (call->untimed) {
    call->entered = rs_guess_entry(call->thread, pace, call->left, idle);
    if (polls) rs_join_polls(call);
  } else if (pace) {
    bool usual =
        idle && !pace->batch && pace->streak < RS_LEAST_STREAK && call->left - pace->entered < rs_process->slow_ticks;
    if (rs_likely(usual)) pace->streak++;
    else rs_pace_timed_call(call->thread, pace, call->left, idle);
  }
}

RS_INLINE void rs_leave(const rs_call *call) {
  if (!(call->modes & (RS_MODE_THREADS | RS_MODE_UNCREDITED))) rs_credit(call->thread, call->entered, call->left);
  else if (call->thread->shares_time) rs_take_shared_time(call->thread, call->left);
  if (call->modes & RS_MODE_TOGGLES_CALLBACKS) rs_here.callbacks = !rs_here.callbacks;
  rs_here.guard = call->outer_guard;
}

#pragma GCC visibility pop
