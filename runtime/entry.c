/* The general way into and out of a call, for all that the plain path leaves aside. */
#include <string.h>

#include "call.h"

#define INSIDE_MASK ((1ull << RS_PROCESS_INSIDE_BITS) - 1)

/* Every MPI function takes only words, and a callee ignores those beyond its own. */
static rs_word invoke(void *function, const rs_word *words, unsigned count) {
  typedef rs_word W;
  W w[RS_MOST_WORDS] = {0};
  for (unsigned i = 0; i < count; i++) w[i] = words[i];
  if (count <= 6) return ((W(*)(W, W, W, W, W, W))function)(w[0], w[1], w[2], w[3], w[4], w[5]);
  return ((W(*)(W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W))function)(
      w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13], w[14], w[15], w[16], w[17],
      w[18], w[19]);
}

void rs_share_time(rs_thread *thread, rs_ticks entered) {
  uint64_t old = __atomic_load_n(&rs_process->inside, __ATOMIC_RELAXED), new;
  do {
    rs_ticks credited = old >> RS_PROCESS_INSIDE_BITS, now = entered - rs_process->origin_ticks;
    if ((old & INSIDE_MASK) == INSIDE_MASK) return;
    new = old & INSIDE_MASK || credited > now ? old + 1 : now << RS_PROCESS_INSIDE_BITS | 1;
  } while (!__atomic_compare_exchange_n(&rs_process->inside, &old, new, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
  thread->shares_time = true;
}

/* A thread that leaves takes all the time in MPI that no thread has taken yet. */
static void take_shared_time(rs_thread *thread, rs_ticks left) {
  uint64_t old = __atomic_load_n(&rs_process->inside, __ATOMIC_RELAXED), new;
  rs_ticks origin = rs_process->origin_ticks, from, to;
  do {
    from = old >> RS_PROCESS_INSIDE_BITS;
    to = left - origin > from ? left - origin : from;
    new = to << RS_PROCESS_INSIDE_BITS | ((old & INSIDE_MASK) - 1);
  } while (!__atomic_compare_exchange_n(&rs_process->inside, &old, new, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
  thread->shares_time = false;
  rs_credit(thread, origin + from, origin + to);
}

/* A guard that is no longer above the stack pointer is from a call that was left by longjmp or an exception. */
static bool is_nested(rs_word stack) {
  if (!rs_here.guard) return false;
  if (stack < rs_here.guard) return true;
  rs_thread *thread = rs_here.thread;
  if (thread && thread->shares_time) take_shared_time(thread, thread->record->entered);
  rs_here = (struct rs_here){.thread = thread};
  return false;
}

/* The caller to whom a call is put down, or NULL if MPI or one of its bindings made it for its own ends. */
RS_ALWAYS_INLINE const rs_caller *own_caller(unsigned id, unsigned name, const rs_caller *caller, bool *in_callback) {
  bool nested = is_nested(caller->stack);
  rs_binding *binding = rs_here.binding;
  if (binding && !binding->taken) {
    if (binding->base != rs_facts[id].base) return NULL;
    binding->taken = true;
    *in_callback = binding->outer_guard;
    return &binding->caller;
  }
  if (caller->address - rs_library_start < rs_library_bytes) return NULL;
  *in_callback = nested;
  return !nested || (rs_here.callbacks && name == RS_NAME_MPI) ? caller : NULL;
}

bool rs_enter(rs_call *call, unsigned id, unsigned name, const rs_caller *caller) {
  uint32_t modes = __atomic_load_n(&rs_modes, __ATOMIC_ACQUIRE);
  if (modes & RS_MODE_OFF) return false;
  rs_function *function = &rs_functions[id];
  unsigned traits = rs_facts[id].traits;
  bool silent = (function->excluded || modes & (RS_MODE_PAUSED | RS_MODE_FULL)) && !(traits & RS_TRAIT_LIFECYCLE);
  rs_word stack = caller->stack;
  bool in_callback;
  if (!rs_next(id, name, caller->address) || !(caller = own_caller(id, name, caller, &in_callback))) return false;
  if (silent && function->excluded && !(traits & RS_TRAIT_TRACKS)) return false;
  if (name == RS_NAME_MPI && !function->excluded && !function->plain) function->plain = function->next[name];

  call->outer_guard = rs_here.guard;
  call->outer_callbacks = rs_here.callbacks;
  rs_here.guard = stack;
  rs_here.callbacks = traits & RS_TRAIT_RUNS_CALLBACKS && !in_callback;
  rs_thread *thread = rs_likely(rs_here.thread) ? rs_here.thread : rs_this_thread();
  call->thread = thread = in_callback ? rs_inner_thread(thread) : thread;
  if (silent || in_callback || traits & RS_TRAIT_LIFECYCLE) modes |= RS_MODE_UNCREDITED;
  if (modes & RS_MODE_UNCREDITED) modes &= ~RS_MODE_THREADS;
  if (silent) modes &= ~(RS_MODE_TRACE | RS_MODE_PVARS);
  call->modes = modes | RS_MODE_GENERAL;
  if (modes & RS_MODE_PVARS) rs_pvars_sample(thread);
  call->site = silent ? &thread->silent : rs_site_of(thread, id, caller);
  thread->record->path = call->site->path;
  return true;
}

void rs_count_failure(const rs_call *call) {
  rs_count(call, &(rs_item){.role = RS_ROLE_CALL, .flags = RS_CELL_FAILED, .peer = RS_PEER_NONE});
}

void rs_leave_general(const rs_call *call) {
  if (call->thread->shares_time)
    take_shared_time(call->thread, call->left);
  else if (!(call->modes & (RS_MODE_UNCREDITED | RS_MODE_THREADS)))
    rs_credit(call->thread, call->entered, call->left);
  rs_here.guard = call->outer_guard;
  rs_here.callbacks = call->outer_callbacks;
}

/* With no MPI loaded, programs that test for one through weak symbols must hear that there is none. */
static rs_word answer_without_mpi(unsigned id, unsigned name, const rs_word *words) {
  if (id == RS_ID_Initialized || id == RS_ID_Finalized) {
    *(int *)words[0] = 0;
    return MPI_SUCCESS;
  }
  rs_say("%s was called, but no loaded library defines it.", rs_facts[id].names[name]);
  return MPI_ERR_OTHER;
}

rs_word rs_pass(unsigned id, unsigned name, const rs_caller *caller, const rs_word *words, unsigned count) {
  void *next = rs_next(id, name, caller->address);
  if (!next) return answer_without_mpi(id, name, words);
  if (is_nested(caller->stack)) return invoke(next, words, count);
  bool early = !rs_process && rs_library_matches(caller->address, false) &&
               caller->address - rs_library_start >= rs_library_bytes;
  uint64_t entered = early ? rs_nanoseconds(CLOCK_MONOTONIC) : 0;
  rs_here.guard = caller->stack;
  rs_word result = invoke(next, words, count);
  rs_here.guard = 0;
  if (early) rs_count_early(id, rs_nanoseconds(CLOCK_MONOTONIC) - entered);
  return result;
}

rs_word rs_time_call(unsigned id, unsigned name, const rs_caller *caller, const rs_word *words, unsigned count,
                     int comm) {
  rs_call call;
  if (!rs_enter(&call, id, name, caller)) return rs_pass(id, name, caller, words, count);
  uint64_t handle = call.thread->record->handle = comm < 0 ? 0 : RS_KEY((MPI_Comm)words[comm]);
  rs_start(&call);
  rs_word result = invoke(rs_functions[id].next[name], words, count);
  rs_stop(&call);
  if (!(rs_facts[id].traits & RS_TRAIT_GIVES_VALUE) && (int)result != MPI_SUCCESS)
    rs_count_failure(&call);
  else
    rs_count_call(&call, comm < 0 ? &rs_no_comm : rs_comm_of(&call, handle, true), RS_PEER_NONE, false);
  rs_leave(&call);
  return result;
}

/* Some bindings, such as those for attributes, do their work without calling the C function. */
static void count_binding(unsigned id, unsigned name, rs_binding *binding, rs_ticks entered) {
  rs_call call;
  rs_ticks left = rs_now();
  rs_caller inside = {0, binding->caller.stack - 1, 0};
  if (!rs_enter(&call, id, name, &inside)) return;
  call.modes &= ~RS_MODE_THREADS;
  call.thread->record->entered = call.entered = entered;
  call.left = left;
  rs_count_call(&call, &rs_no_comm, RS_PEER_NONE, false);
  rs_leave(&call);
}

rs_word rs_call_binding(unsigned id, unsigned name, const rs_caller *caller, const rs_word *words, unsigned count) {
  void *next = rs_next(id, name, caller->address);
  if (!next) return answer_without_mpi(id, name, words);
  if (is_nested(caller->stack) && (!rs_here.callbacks || (rs_here.binding && !rs_here.binding->taken)))
    return invoke(next, words, count);
  rs_binding binding = {*caller, rs_here.guard, rs_facts[id].base, false};
  rs_begin_binding(&binding);
  bool recording = rs_process;
  rs_ticks entered = recording ? rs_now() : rs_nanoseconds(CLOCK_MONOTONIC);
  rs_word result = invoke(next, words, count);
  if (!binding.taken && recording) count_binding(id, name, &binding, entered);
  if (!rs_process) rs_count_early(id, rs_nanoseconds(CLOCK_MONOTONIC) - entered);
  rs_end_binding(&binding);
  return result;
}
