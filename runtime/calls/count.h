/* Adding a call, message or request to its cell, and what must be looked up for that. */
#pragma once
#include "calls/call.h"

#pragma GCC visibility push(hidden)

/* ---- Cells ---- */

RS_ALWAYS_INLINE void rs_add_to_cell(rs_counter_record *cell, uint64_t count, rs_ticks ticks) {
  cell->count += count;
  cell->ticks += ticks;
}

RS_ALWAYS_INLINE void rs_add(const rs_call *call, rs_entry *entry, const rs_item *item, rs_ticks ticks) {
  rs_add_to_cell(entry->counter, 1, ticks);
  if (call->modes & RS_MODE_TRACE) rs_trace_tally(call->thread, entry, call->left, RS_COPY(*item));
}

/* `path` is that of the call that posted the item, or 0 if that is this call. The item must then be added. */
RS_ALWAYS_INLINE rs_entry *rs_entry_for(const rs_call *call, unsigned lane, rs_ref path, const rs_item *item) {
  uint64_t what = rs_what(item->role, item->flags, item->peer), where = item->comm_class | (uint64_t)path << 32;
  rs_entry *entry = call->site->recent[lane];
  if (rs_unlikely(!entry || entry->what != what || entry->where != where || entry->size != item->bytes))
    entry = call->site->recent[lane] = rs_find_entry(call->thread, call->site, what, where, item->bytes);
  return entry;
}

RS_ALWAYS_INLINE rs_entry *rs_tally(const rs_call *call, unsigned lane, rs_ref path, const rs_item *item,
                                    rs_ticks ticks) {
  rs_entry *entry = rs_entry_for(call, lane, path, item);
  if (item->role == RS_ROLE_TRANSFER || item->role == RS_ROLE_TRANSFER_PART) entry->counter->other += item->other;
  rs_add(call, entry, item, ticks);
  return entry;
}

/* First of all, so that a rank killed while it counts a call does not seem to be still in it. */
RS_ALWAYS_INLINE void rs_mark_returned(const rs_call *call, bool empty_poll) {
  *(empty_poll ? &call->now->polled : &call->now->left) = call->left;
}

RS_ALWAYS_INLINE void rs_note_time(const rs_call *call, rs_entry *entry) {
  rs_ticks ticks = call->left - call->entered;
  if (rs_unlikely(ticks - entry->least >= entry->span)) rs_note_unusual_time(entry, ticks);
  if (call->modes & RS_MODE_PROBE_RECEIVES && call->thread->probed_wait) rs_note_probed_wait(call->thread, entry);
}

/* Counts the call itself, which every wrapper does once. */
RS_ALWAYS_INLINE rs_entry *rs_count(const rs_call *call, const rs_item *item) {
  rs_mark_returned(call, item->role == RS_ROLE_EMPTY_POLL);
  rs_entry *entry = rs_tally(call, RS_LANE_CALL, 0, item, call->left - call->entered);
  rs_note_time(call, entry);
  return entry;
}

/* A call that moved nothing. */
RS_INLINE void rs_count_call(const rs_call *call, const rs_comm *comm, int32_t peer, bool empty_poll) {
  unsigned role = empty_poll ? RS_ROLE_EMPTY_POLL : RS_ROLE_CALL;
  rs_count(call, &(rs_item){.role = role, .peer = peer, .comm_class = comm->comm_class, .comm = comm->id});
}

/* ---- Teaching the thread to expect a repeat ---- */

/* Has the thread expect this call again after the one that came before it in its slot, and says whether it can. */
RS_ALWAYS_INLINE bool rs_expect(const rs_call *call, rs_entry *entry, rs_arguments given, const rs_item *item) {
  const rs_stack *stack = call->thread->stack;
  /* Folded and discarded entries have no site. */
  if (entry->size != item->bytes || !entry->site || stack->site != entry->site) return false;
  int row = rs_facts[stack->id].repeats;
  if (row < 0) return false;
  rs_entry **slot = entry->slot = rs_repeat_slot(call->thread, row, stack->signature.address, stack->signature.stack);
  if (*slot != &rs_no_entry) (*slot)->successor = entry;
  *slot = entry;
  entry->stack = stack;
  entry->signature = stack->signature;
  entry->arguments = given;
  entry->context = call->epoch + stack->region;
  entry->whereabouts = *(rs_pair *)&call->now->path;
  entry->comm_id = item->comm;
  return true;
}

/* ---- Communicators and types ---- */

/* Only after the call has succeeded, unless `discover` is false: asking MPI about a bad handle is an error too. */
RS_INLINE rs_comm *rs_comm_of(const rs_call *call, uint64_t handle, bool discover) {
  unsigned at = rs_comm_index(handle);
  if (rs_likely(call->thread->comms[at].handle == handle)) return call->thread->comms[at].comm;
  return rs_find_comm(call->thread, handle, discover);
}

/* Only for arguments that are significant, after the call has succeeded. */
RS_INLINE uint64_t rs_bytes(const rs_call *call, MPI_Count count, MPI_Datatype type) {
  /* With nothing to move, a type need not be valid. MPICH 5 reports success once an error handler has returned. */
  if (count <= 0) return 0;
  unsigned at = rs_type_index(RS_KEY(type));
  if (rs_likely(call->thread->types[at].handle == RS_KEY(type))) return count * call->thread->types[at].bytes;
  return rs_find_type_bytes(call->thread, count, type);
}

RS_ALWAYS_INLINE uint64_t rs_arrived(const rs_call *call, const MPI_Status *status) {
  return call->modes & RS_MODE_QUERY_STATUS ? rs_query_status(status) : rs_peek_status(status);
}

#pragma GCC visibility pop
