/* The short way through a call that is like an earlier one.
 *
 * Most calls repeat the stack and the arguments of an earlier one, and come in the same order. A thread remembers which
 * entry followed which, checks that the call is the one that it expects, and adds to that entry. All of this is inlined
 * with `modes` as a constant, and keeps little but the entry across the real call, since each instruction shows. */
#pragma once
#include "messages/completions.h"

#pragma GCC visibility push(hidden)

/* ---- repeats.c ---- */

/* Ends a repeat that took an unusual time, or that reached the end of a bin. */
__attribute__((cold)) void rs_leave_unusually(rs_entry *entry, rs_ticks entered, rs_ticks left, rs_word outer_guard);
/* Ends a call that began as a repeat but turned out otherwise, and gives `code`. */
__attribute__((cold)) int rs_leave_otherwise(const rs_call *call, int code);

/* ---- Entering and leaving ---- */

/* Keeps the wrappers that take repeats together, each at the start of a cache line. */
#define RS_HOT __attribute__((hot, aligned(RS_CACHE_LINE)))

/* Keeps the compiler from holding on to values for the way that is not taken by a repeat. */
#define RS_LOAD_AFRESH() __asm__ volatile("" ::: "memory")

/* Whether a call may be a repeat, by its modes and by who makes it. */
RS_ALWAYS_INLINE bool rs_may_repeat(rs_call *call, unsigned id, unsigned name, rs_caller *caller) {
  enum { ALLOWED = RS_MODE_THREADS | RS_MODE_LOCKS | RS_MODE_TRACE };
  uint32_t modes = __atomic_load_n(&rs_modes, __ATOMIC_ACQUIRE);
  call->modes = modes & ALLOWED;
  return rs_likely(call->modes == modes) && rs_is_plain(call, id, name, caller);
}

/* Starts the clock, and says whether the call comes from where `call->repeated` is expected. The wrapper then compares
 * the arguments. The first loads go ahead of the clock, where they overlap with the end of the last call. */
RS_ALWAYS_INLINE bool rs_is_expected(rs_call *call, unsigned row, rs_caller caller) {
  rs_entry *entry = (*rs_repeat_slot(call->thread, row, caller.address, caller.stack))->successor;
  uint64_t context = rs_epoch + call->thread->region;
  __asm__ volatile("" : "+r"(entry), "+r"(context));
  call->entered = rs_cycle_clock();
  call->repeated = entry;
  return rs_likely(entry->context == context) && rs_starts_at(&entry->signature, caller) &&
         !rs_first_difference(&entry->signature);
}

RS_ALWAYS_INLINE void rs_enter_repeat(rs_call *call, rs_word wrapper_stack) {
  call->now = call->repeated->now;
  _Static_assert(offsetof(rs_thread_record, handle) == offsetof(rs_thread_record, path) + 8, "they are a pair");
  *(rs_pair *)&call->now->path = call->repeated->whereabouts;
  rs_here.guard = wrapper_stack;
  if (call->outer_guard) rs_here.awaited = 0;
}

RS_ALWAYS_INLINE void rs_stop_repeat(rs_call *call) {
  call->left = rs_cycle_clock();
  call->now = call->repeated->now;
  call->site = call->repeated->site;
  call->thread = call->repeated->thread;
  if (!(call->modes & RS_MODE_THREADS)) call->entered = call->now->entered;
}

/* Readies a call that turned out otherwise for the long way, in a copy that may leave the registers. */
RS_ALWAYS_INLINE rs_call *rs_widen(const rs_call *call, rs_call *copy) {
  call->thread->stack = call->repeated->stack;
  *copy = *call;
  copy->epoch = call->repeated->context >> 32 << 32;
  return copy;
}

/* `serial` is that of the call's request, or 0. */
RS_ALWAYS_INLINE void rs_count_repeat(const rs_call *call, bool empty_poll, int tag, uint32_t serial) {
  rs_entry *entry = call->repeated;
  rs_mark_returned(call, empty_poll);
  rs_add_to_cell(entry->counter, 1, call->left - call->entered);
  *entry->slot = entry;
  if (call->modes & RS_MODE_TRACE) rs_trace_repeat(call, empty_poll, tag, serial);
}

RS_ALWAYS_INLINE void rs_leave_repeat(const rs_call *call) {
  rs_entry *entry = call->repeated;
  rs_ticks ticks = call->left - call->entered;
  if (call->modes & RS_MODE_THREADS) {
    rs_note_time(call, entry);
    rs_leave(call);
  } else if (rs_likely(ticks - entry->least < entry->span) && rs_likely(call->left < call->now->bin_end)) {
    call->now->busy_ticks += ticks;
    rs_here.guard = call->outer_guard;
  } else {
    rs_leave_unusually(entry, call->entered, call->left, call->outer_guard);
  }
}

/* ---- Each kind of call ---- */

RS_ALWAYS_INLINE uint32_t rs_follow_repeat(const rs_call *call, MPI_Request request) {
  enum { WITH_KIND = 16 };
  const char *from = (const char *)&call->repeated->request;
  rs_object *object = rs_begin_following(call, request, call->now->tag, call->repeated->size);
  __builtin_memcpy((char *)object + WITH_KIND, from + WITH_KIND, offsetof(rs_object, handle) - WITH_KIND);
  rs_publish();
  __builtin_memcpy(object, from, WITH_KIND);
  return rs_end_following(call, object);
}

/* A send, or else a nonblocking receive. `serial` is that of its request, or 0. */
RS_ALWAYS_INLINE void rs_message_repeated(const rs_call *call, bool sends, uint32_t serial) {
  int tag = call->now->tag;
  if (sends) rs_note_tag(call, call->repeated, tag);
  rs_count_repeat(call, false, tag, serial);
}

RS_ALWAYS_INLINE bool rs_received_again(const rs_call *call, const MPI_Status *status) {
  return rs_likely(status->MPI_SOURCE == call->repeated->source) &&
         rs_likely(rs_arrived(call, status) == call->repeated->size);
}

RS_ALWAYS_INLINE void rs_transfer_repeated(const rs_call *call, bool collective) {
  call->repeated->counter->other += call->repeated->other;
  rs_count_repeat(call, false, collective ? (int)++call->repeated->communicator->collectives : 0, 0);
}

/* Whether a Wait or Test call belongs in the entry that was expected. */
RS_ALWAYS_INLINE bool rs_waited_again(const rs_call *call, const rs_batch *batch, bool empty_poll) {
  uint64_t pending = rs_pending_bytes(call, batch), size = call->repeated->size;
  return rs_likely(call->repeated->what == rs_what(empty_poll ? RS_ROLE_EMPTY_POLL : RS_ROLE_CALL, 0, RS_PEER_NONE)) &&
         (empty_poll || rs_likely(pending == size) || (pending < size && 2 * pending > size));
}

#pragma GCC visibility pop
