/* The path of every call: find its call path, enter, start the clock, stop it, leave. */
#pragma once
#include "runtime.h"

#pragma GCC visibility push(hidden)

/* On the plain path `modes` is the constant 0, so that the compiler drops all that depends on it. */
typedef struct {
  rs_thread *thread;
  rs_site *site;
  /* Set beforehand if the call repeats the arguments of an earlier one. */
  rs_entry *repeated;
  rs_ticks entered, left;
  rs_word outer_guard;
  uint32_t modes;
} rs_call;

/* RS_WRAPPER defines a function under one of MPI's names, though with other types than mpi.h gives it.
 *
 * In a static link only the wrapper itself names the real function, with RS_LINKED. So a name that this MPI lacks is
 * no error: its wrapper is unused, and the linker drops it. */
#ifdef RS_STATIC
#define RS_WRAPPER(symbol, ...) rs_word __wrap_##symbol(__VA_ARGS__)
#define RS_LINKED(symbol, id, name)     \
  extern rs_word __real_##symbol(void); \
  rs_functions[id].next[name] = (void *)__real_##symbol
#else
#define RS_WRAPPER(symbol, ...)                                  \
  RS_EXPORT rs_word wrap_##symbol(__VA_ARGS__) __asm__(#symbol); \
  rs_word wrap_##symbol(__VA_ARGS__)
#define RS_LINKED(symbol, id, name)
#endif

/* These describe the caller of the function that they stand in. */
#define RS_CALLER_ADDRESS ((rs_word)__builtin_return_address(0))
#define RS_CALLER_FRAME (*(const rs_word *)__builtin_frame_address(0))
#if defined(__x86_64__)
#define RS_CALLER_STACK ((rs_word)__builtin_frame_address(0) + 16)
#else
#define RS_CALLER_STACK ((rs_word)__builtin_dwarf_cfa())
#endif
#define RS_CALLER ((const rs_caller){RS_CALLER_ADDRESS, RS_CALLER_STACK, RS_CALLER_FRAME})

/* For code that is not inlined. Given the call itself, it would keep the compiler from knowing `modes`. */
#define RS_COPY(value) ((const __typeof__(value)[]){value})

/* ---- entry.c ---- */

enum { RS_MOST_WORDS = 20 };
bool rs_enter_slowly(rs_call *call, unsigned id, unsigned name, const rs_caller *caller);
/* Hands on a call that is not looked into. */
rs_word rs_pass(unsigned id, unsigned name, const rs_caller *caller, const rs_word *words, unsigned count);
/* The whole wrapper of a function that is only counted and timed. `comm` is the place of its MPI_Comm, or -1. */
rs_word rs_time_call(unsigned id, unsigned name, const rs_caller *caller, const rs_word *words, unsigned count,
                     int comm);
/* The whole wrapper of a Fortran binding. */
rs_word rs_call_binding(unsigned id, unsigned name, const rs_caller *caller, const rs_word *words, unsigned count);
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

/* ---- Call paths ---- */

#define RS_READS_STACK __attribute__((no_sanitize("address")))

RS_ALWAYS_INLINE unsigned rs_stack_index(rs_word address, rs_word stack) {
  return (address + stack) % (1 << RS_STACK_CACHE_BITS);
}

/* The first check that fails, or NULL. Going outwards and stopping there reads only inside live frames. */
RS_ALWAYS_INLINE RS_READS_STACK const rs_check *rs_first_difference(const rs_stack *stack) {
  const rs_check *check = stack->check;
  if (rs_unlikely(*check[0].slot != check[0].value)) return check;
  if (rs_unlikely(*check[1].slot != check[1].value)) return check + 1;
  if (rs_likely(!stack->further_pairs)) return NULL;
  for (uint32_t pairs = stack->further_pairs; pairs; pairs--) {
    check += 2;
    if (rs_unlikely(*check[0].slot != check[0].value)) return check;
    if (rs_unlikely(*check[1].slot != check[1].value)) return check + 1;
  }
  return NULL;
}

RS_ALWAYS_INLINE bool rs_starts_alike(const rs_stack *known, const rs_thread *thread, unsigned id, rs_word address,
                                      rs_word stack) {
  return rs_likely(known->address == address) && rs_likely(known->stack == stack) && rs_likely(known->id == id) &&
         rs_likely(known->region == thread->region);
}

/* Sets the call's site if the stack is the one that was last seen at this address and stack pointer. */
RS_ALWAYS_INLINE RS_READS_STACK bool rs_recall_site(rs_call *call, unsigned id, rs_caller caller) {
  rs_thread *thread = call->thread;
  const rs_stack *known = thread->recent[rs_stack_index(caller.address, caller.stack)];
  thread->caller_frame = caller.frame;
  if (!rs_starts_alike(known, thread, id, caller.address, caller.stack) || rs_first_difference(known)) return false;
  call->site = known->site;
  thread->record->path = known->path;
  return true;
}

/* ---- Entering and leaving ----
 *
 * A frequent function first tries the quick way, which is for a call that is in every way like an earlier one, and then
 * the plain one, which is compiled for one set of modes. `rs_enter` takes any modes that a whole run may have, and
 * `rs_enter_slowly` all the rest.
 *
 * The clock is read before the look-ups: work ahead of a reading delays it, while work after it overlaps with MPI's. */

RS_ALWAYS_INLINE rs_ticks rs_clock(const rs_call *call) {
  return rs_unlikely(call->modes & RS_MODE_SYSTEM_CLOCK) ? rs_nanoseconds(CLOCK_MONOTONIC) : rs_counter();
}

/* Whether the program itself makes this call, straight or through a binding, whose caller then becomes `caller`. */
RS_ALWAYS_INLINE bool rs_is_plain(rs_call *call, unsigned id, unsigned name, rs_caller *caller) {
  call->thread = rs_here.thread;
  call->outer_guard = rs_here.guard;
  call->repeated = NULL;
  if (rs_unlikely(!call->thread || !rs_functions[id].plain[name])) return false;
  if (name == RS_NAME_MPI && rs_likely(!call->outer_guard)) return true;
  if (rs_here.awaited != RS_AWAITING(id) || caller->stack >= call->outer_guard) return false;
  *caller = *rs_here.binding;
  return true;
}

/* `entered` is a reading of the clock that the quick way took before it gave up, or 0. */
RS_ALWAYS_INLINE void rs_admit(rs_call *call, unsigned id, rs_word wrapper_stack, rs_caller caller, rs_ticks entered) {
  rs_here.guard = wrapper_stack;
  rs_here.awaited = 0;
  call->entered = entered ? entered : rs_clock(call);
  if (rs_recall_site(call, id, caller)) return;
  rs_thread *thread = call->thread;
  thread->learned = false;
  call->site = rs_find_site(thread, id, caller.address, caller.stack);
  thread->record->path = call->site->path;
  if (rs_unlikely(thread->learned)) call->entered = rs_clock(call);
}

/* Calls nothing, so that the arguments can stay where they are. The guard is left for the wrapper to set. */
RS_ALWAYS_INLINE bool rs_try_quickly(rs_call *call, unsigned id, rs_caller caller) {
  *call = (rs_call){.thread = rs_here.thread};
  if (rs_unlikely(rs_here.guard | __atomic_load_n(&rs_modes, __ATOMIC_RELAXED)) || rs_unlikely(!call->thread))
    return false;
  call->entered = rs_counter();
  return rs_likely(rs_functions[id].plain[RS_NAME_MPI]) && rs_recall_site(call, id, caller);
}

/* `modes` is a constant: those that are on. */
RS_ALWAYS_INLINE bool rs_enter_plainly(rs_call *call, unsigned id, unsigned name, const rs_caller *wrapper_caller,
                                       uint32_t modes, rs_ticks entered) {
  rs_caller caller = {wrapper_caller->address, wrapper_caller->stack, wrapper_caller->frame};
  call->modes = modes;
  if (!rs_is_plain(call, id, name, &caller)) return false;
  rs_admit(call, id, wrapper_caller->stack, caller, entered);
  return true;
}

/* False if the call is not to be looked into: it is MPI's own, say. The wrapper then gives it to `rs_pass`. */
RS_INLINE bool rs_enter(rs_call *call, unsigned id, unsigned name, const rs_caller *wrapper_caller) {
  enum { UNUSUAL = RS_MODE_OFF | RS_MODE_PAUSED | RS_MODE_FULL | RS_MODE_UNCREDITED | RS_MODE_PVARS };
  rs_caller caller = {wrapper_caller->address, wrapper_caller->stack, wrapper_caller->frame};
  call->modes = __atomic_load_n(&rs_modes, __ATOMIC_ACQUIRE);
  if (rs_unlikely(call->modes & UNUSUAL || !rs_is_plain(call, id, name, &caller))) {
    rs_call slow;
    if (!rs_enter_slowly(&slow, id, name, wrapper_caller)) return false;
    *call = (rs_call){slow.thread, slow.site, NULL, slow.entered, 0, slow.outer_guard, slow.modes};
    return true;
  }
  rs_admit(call, id, wrapper_caller->stack, caller, 0);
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
  if (rs_unlikely(to >= thread->bin_end)) rs_close_bins(thread, from, to);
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
  const rs_thread_record *now = call->thread->record;
  rs_ticks next = now->polled + 1;
  if (call->entered - next < rs_spin_ticks && now->polled > now->left) call->entered = next;
}

/* Shows readers that the thread is in the call, once the rest of its record describes it. */
RS_INLINE void rs_start(rs_call *call, bool polls) {
  rs_publish();
  if (polls) rs_join_polls(call);
  call->thread->record->entered = call->entered;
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
