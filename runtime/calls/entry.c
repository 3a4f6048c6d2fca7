/* The ways into a call that are too rare to be inlined, and the wrappers that many functions share. */
#include "calls/count.h"
#include "regions/regions.h"

/* Every MPI function takes only words, and a callee ignores those beyond its own. */
static rs_word invoke(void *function, const rs_word *words, unsigned count) {
  typedef rs_word W;
#define WORD(i) (i < count ? words[i] : 0)
  if (count <= 6) return ((W(*)(W, W, W, W, W, W))function)(WORD(0), WORD(1), WORD(2), WORD(3), WORD(4), WORD(5));
  W w[RS_MOST_WORDS] = {0};
  for (unsigned i = 0; i < count; i++) w[i] = words[i];
  return ((W(*)(W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W))function)(
      w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13], w[14], w[15], w[16],
      w[17], w[18], w[19]);
}

/* Counts the call that a record shows as in progress, if any, as one that failed when its error handler was called. */
static void count_abandoned(rs_thread *thread, rs_thread_record *now) {
  rs_ticks handled = rs_here.thread->callback_entered;
  if (!rs_is_in_call(now)) return;
  rs_ticks left = handled > now->entered ? handled : now->entered;
  rs_call call = {thread, now, now->path, rs_modes, now->entered, .left = left};
  if (!call.path || thread->record->nested) call.modes |= RS_MODE_UNCREDITED;
  rs_count_failure(&call);
  rs_leave(&call);
}

/* An error handler may leave a call by longjmp or an exception, and its guard behind. A later call from as high up
 * shows that at once; one from further down, by a name that MPI itself does not use, is worth a look at the stack. */
static bool is_nested(unsigned name, const rs_caller *caller) {
  if (!rs_here.guard) return false;
  bool by_mpi = name == RS_NAME_PMPI || rs_here.awaited || caller->address - rs_library_start < rs_library_bytes;
  if (caller->stack < rs_here.guard && (by_mpi || rs_modes & RS_MODE_OFF || !rs_was_unwound(rs_here.guard, caller)))
    return true;
  rs_thread *thread = rs_here.thread;
  for (rs_thread *tables = thread; tables && !(rs_modes & RS_MODE_OFF); tables = tables->inner) {
    count_abandoned(tables, tables->record);
    count_abandoned(tables, tables->local_record);
  }
  rs_here = (struct rs_here){.thread = thread};
  return false;
}

/* The caller to whom a call is put down, or NULL if MPI or one of its bindings made it for its own ends. */
static const rs_caller *own_caller(unsigned id, unsigned name, const rs_caller *caller, bool *in_callback) {
  *in_callback = is_nested(name, caller);
  if (rs_here.awaited) {
    if ((rs_here.awaited & ~RS_AWAITED_BY_CALLBACK) != RS_AWAITING(rs_facts[id].base)) return NULL;
    *in_callback = rs_here.awaited & RS_AWAITED_BY_CALLBACK;
    rs_here.awaited = 0;
    return rs_here.binding;
  }
  if (caller->address - rs_library_start < rs_library_bytes) return NULL;
  return !*in_callback || (rs_here.callbacks && name == RS_NAME_MPI) ? caller : NULL;
}

bool rs_owes_barrier(unsigned id, unsigned name, const rs_caller *caller) {
  enum { BOTH = RS_MODE_OFF | RS_MODE_PROBE_COLLECTIVES };
  bool in_callback;
  return (rs_modes & BOTH) == BOTH && own_caller(id, name, caller, &in_callback) && !in_callback;
}

bool rs_enter_slowly(rs_call *call, unsigned id, unsigned name, const rs_caller *caller) {
  uint32_t modes = __atomic_load_n(&rs_modes, __ATOMIC_ACQUIRE);
  if (modes & RS_MODE_OFF && !(modes & RS_MODE_FULL && rs_facts[id].traits & RS_TRAIT_LIFECYCLE)) return false;
  rs_function *function = &rs_functions[id];
  unsigned traits = rs_facts[id].traits;
  bool lifecycle = traits & RS_TRAIT_LIFECYCLE, in_callback;
  bool silent = (function->excluded || modes & (RS_MODE_PAUSED | RS_MODE_FULL)) && !lifecycle;
  rs_word stack = caller->stack;
  if (!(caller = own_caller(id, name, caller, &in_callback))) return false;
  if (silent && function->excluded && !(traits & RS_TRAIT_TRACKS)) return false;
  if (name <= RS_NAME_PMPI && !function->excluded && !lifecycle && !(traits & RS_TRAIT_RUNS_CALLBACKS))
    function->plain[name] = true;

  *call = (rs_call){.outer_guard = rs_here.guard};
  rs_here.guard = stack;
  if (rs_here.callbacks != (traits & RS_TRAIT_RUNS_CALLBACKS && !in_callback)) {
    rs_here.callbacks = !rs_here.callbacks;
    modes |= RS_MODE_TOGGLES_CALLBACKS;
  }
  rs_thread *thread = call->thread = in_callback ? rs_inner_thread(rs_this_thread()) : rs_this_thread();
  if (silent || in_callback || lifecycle) modes |= RS_MODE_UNCREDITED;
  if (modes & RS_MODE_UNCREDITED) modes &= ~RS_MODE_THREADS;
  if (silent) modes &= ~(RS_MODE_TRACE | RS_MODE_PVARS);
  call->modes = modes;
  if (modes & RS_MODE_PVARS) rs_pvars_sample(thread);
  call->path = silent ? 0 : rs_find_path(thread, id, caller);
  call->now = rs_state_record(thread, traits);
  call->now->path = call->path;
  return true;
}

void rs_count_failure(const rs_call *call) {
  rs_count(call, (rs_item){.key = {.peer = RS_PEER_NONE, RS_ROLE_CALL, RS_COUNTER_FAILED}});
}

void rs_count_without_peer(const rs_call *call, const rs_comm *comm, uint32_t serial) {
  rs_count(call, (rs_item){{.comm_class = comm->comm_class, RS_PEER_NONE, RS_ROLE_CALL}, .serial = serial, comm->id});
}

rs_word rs_pass(unsigned id, unsigned name, const rs_caller *caller, const rs_word *words, unsigned count) {
  void *next = rs_functions[id].next[name];
  if (caller->stack < rs_here.guard) return invoke(next, words, count);
  bool early = !rs_process && rs_library_matches(false) && caller->address - rs_library_start >= rs_library_bytes;
  uint64_t entered = early ? rs_nanoseconds(CLOCK_MONOTONIC) : 0;
  rs_here.guard = caller->stack;
  rs_word result = invoke(next, words, count);
  rs_here.guard = 0;
  if (early) rs_count_early(id, rs_nanoseconds(CLOCK_MONOTONIC) - entered);
  return result;
}

rs_word rs_time_call(unsigned id, unsigned name, const rs_caller *caller, const rs_word *words, unsigned count,
                     int comm) {
  void *next = rs_functions[id].next[name];
  if (rs_facts[id].traits & RS_TRAIT_MPI4PY_ASKS && caller->address - rs_mpi4py_start < rs_mpi4py_bytes)
    return invoke(next, words, count);
  rs_call call;
  if (!rs_enter(&call, id, name, caller)) return rs_pass(id, name, caller, words, count);
  uint64_t handle = call.now->handle = comm < 0 ? 0 : RS_KEY((MPI_Comm)words[comm]);
  rs_start(&call, false);
  rs_word result = invoke(next, words, count);
  rs_stop(&call);
  if (!(rs_facts[id].traits & RS_TRAIT_GIVES_VALUE) && (int)result != MPI_SUCCESS) rs_count_failure(&call);
  else rs_count_call(&call, RS_ROLE_CALL, comm < 0 ? &rs_no_comm : rs_comm_of(handle, true), RS_PEER_NONE);
  rs_leave(&call);
  return result;
}

void rs_count_binding(unsigned id, unsigned name, rs_ticks entered) {
  rs_call call;
  rs_ticks left = rs_now();
  if (!rs_enter_slowly(&call, id, name, &(rs_caller){0, rs_here.guard - 1, NULL})) return;
  call.now->entered = call.entered = entered ? entered : left;
  call.left = left;
  rs_count_plain(&call);
  rs_leave(&call);
}

rs_word rs_call_binding(unsigned id, unsigned name, const rs_caller *caller, const rs_word *words, unsigned count) {
  void *next = rs_functions[id].next[name];
  if (is_nested(name, caller) && (!rs_here.callbacks || rs_here.awaited)) return invoke(next, words, count);
  rs_word outer_guard = rs_here.guard;
  rs_begin_binding(caller, RS_AWAITING(rs_facts[id].base) | (outer_guard ? RS_AWAITED_BY_CALLBACK : 0));
  bool recording = rs_process;
  rs_ticks entered = recording ? rs_now() : rs_nanoseconds(CLOCK_MONOTONIC);
  rs_word result = invoke(next, words, count);
  if (rs_here.awaited && recording) rs_count_binding(id, name, entered);
  if (!rs_process) rs_count_early(id, rs_nanoseconds(CLOCK_MONOTONIC) - entered);
  rs_end_binding(outer_guard);
  return result;
}
