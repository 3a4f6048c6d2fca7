/* The path of every call: find its call path, enter, start the clock, stop it, leave. */
#pragma once
#include "trace/trace.h"

#pragma GCC visibility push(hidden)

/* For a repeat `modes` is a constant, so that the compiler drops all that depends on the others. */
typedef struct {
  rs_thread *thread;
  rs_thread_record *now;
  rs_site *site;
  /* The entry of the earlier call that this one seems to repeat. */
  rs_entry *repeated;
  rs_ticks entered, left;
  rs_word outer_guard;
  /* `rs_epoch` before anything was looked up. */
  uint64_t epoch;
  uint32_t modes;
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

/* For code that is not inlined. Given the value itself, it would keep the compiler from holding it in registers. */
#define RS_COPY(value) ((const __typeof__(value)[]){value})

/* ---- early.c ---- */

/* Keeps a call from before Init until there is a file to count it in. */
void rs_count_early(unsigned id, uint64_t nanoseconds);
/* Counts the calls that were kept, at the end of Init. */
void rs_count_early_calls(void);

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

RS_ALWAYS_INLINE rs_entry **rs_repeat_slot(rs_thread *thread, unsigned row, rs_word address, rs_word stack) {
  return &thread->last[row][(address + stack) % RS_REPEAT_SLOTS];
}

/* ---- Entering and leaving ----
 *
 * A frequent function first tries whether the call is a repeat, as in repeats.h. Else `rs_enter` takes any modes that a
 * whole run may have, and `rs_enter_slowly` all the rest.
 *
 * The clock is read before the look-ups: work ahead of a reading delays it, while work after it overlaps with MPI's. */

RS_ALWAYS_INLINE rs_ticks rs_clock(const rs_call *call) {
  return rs_unlikely(call->modes & RS_MODE_SYSTEM_CLOCK) ? rs_nanoseconds(CLOCK_MONOTONIC) : rs_cycle_clock();
}

/* Whether the program itself makes this call, straight or through a binding, whose caller then becomes `caller`. */
RS_ALWAYS_INLINE bool rs_is_plain(rs_call *call, unsigned id, unsigned name, rs_caller *caller) {
  call->thread = rs_here.thread;
  call->outer_guard = rs_here.guard;
  if (rs_unlikely(!call->thread)) return false;
  if (name == RS_NAME_MPI && rs_likely(!call->outer_guard)) return true;
  if (rs_here.awaited != RS_AWAITING(id) || caller->stack >= call->outer_guard) return false;
  *caller = *rs_here.binding;
  return true;
}

/* The same for a call from C, where exactly these modes are on. */
RS_ALWAYS_INLINE bool rs_is_direct(rs_call *call, uint32_t modes) {
  call->modes = modes;
  return rs_likely(rs_modes == modes) && rs_likely(!rs_here.guard) && rs_likely(call->thread = rs_here.thread);
}

/* The same for a call through a binding, with no mode on. `stack` is that of the binding's own call. */
RS_ALWAYS_INLINE bool rs_is_bound(rs_call *call, unsigned id, rs_word stack) {
  call->modes = 0;
  call->outer_guard = rs_here.guard;
  return rs_likely(!rs_modes) && rs_likely(rs_here.awaited == RS_AWAITING(id)) &&
         rs_likely(stack < call->outer_guard) && rs_likely(call->thread = rs_here.thread);
}

/* Starts the clock and finds the site. `entered` is a reading that was taken for a repeat that this is not, or 0. */
RS_ALWAYS_INLINE void rs_admit(rs_call *call, unsigned id, rs_caller caller, rs_word wrapper_stack, rs_ticks entered) {
  rs_thread *thread = call->thread;
  call->entered = entered ? entered : rs_clock(call);
  call->epoch = rs_epoch;
  rs_here.guard = wrapper_stack;
  rs_here.awaited = 0;
  const rs_stack *known = thread->stack = thread->recent[rs_stack_index(caller.address, caller.stack)];
  if (rs_starts_alike(known, thread, id, caller) && !rs_first_difference(&known->signature)) {
    call->site = known->site;
  } else {
    thread->learned = false;
    call->site = rs_find_site(thread, id, RS_COPY(caller));
    if (rs_unlikely(thread->learned)) call->entered = rs_clock(call);
  }
  call->now = thread->record;
  call->now->path = call->site->path;
}

/* False if the call is not to be looked into: it is MPI's own, say. The wrapper then gives it to `rs_pass`. */
RS_INLINE bool rs_enter(rs_call *call, unsigned id, unsigned name, const rs_caller *wrapper_caller, rs_ticks entered) {
  enum { UNUSUAL = RS_MODE_OFF | RS_MODE_PAUSED | RS_MODE_FULL | RS_MODE_UNCREDITED | RS_MODE_PVARS };
  rs_caller caller = {wrapper_caller->address, wrapper_caller->stack, wrapper_caller->frame};
  call->modes = __atomic_load_n(&rs_modes, __ATOMIC_ACQUIRE);
  if (rs_unlikely(call->modes & UNUSUAL || !rs_functions[id].plain[name] || !rs_is_plain(call, id, name, &caller)))
    return rs_enter_slowly(call, id, name, wrapper_caller);
  rs_admit(call, id, caller, wrapper_caller->stack, entered);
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

/* A poll that follows an empty one with no room for work in between starts where that one ended. The gap is the probe's
 * own cost, and would make a rank that only spins look as if it computed half the time. */
RS_ALWAYS_INLINE void rs_join_polls(rs_call *call) {
  const rs_thread_record *now = call->now;
  rs_ticks next = now->polled + 1;
  if (call->entered - next < rs_spin_ticks && now->polled > now->left) call->entered = next;
}

/* Shows readers that the thread is in the call, once the rest of its record describes it. */
RS_INLINE void rs_start(rs_call *call, bool polls) {
  rs_publish();
  if (polls) rs_join_polls(call);
  call->now->entered = call->entered;
  if (call->modes & RS_MODE_THREADS) rs_share_time(call->thread, call->entered);
}

RS_INLINE void rs_stop(rs_call *call) { call->left = rs_clock(call); }

RS_INLINE void rs_leave(const rs_call *call) {
  if (!(call->modes & (RS_MODE_THREADS | RS_MODE_UNCREDITED))) rs_credit(call->thread, call->entered, call->left);
  else if (call->thread->shares_time) rs_take_shared_time(call->thread, call->left);
  if (call->modes & RS_MODE_TOGGLES_CALLBACKS) rs_here.callbacks = !rs_here.callbacks;
  rs_here.guard = call->outer_guard;
}

#pragma GCC visibility pop
