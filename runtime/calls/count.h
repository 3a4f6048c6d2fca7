/* Adding a call, message or request to its counter and to the trace. */
#pragma once
#include "calls/call.h"

#pragma GCC visibility push(hidden)

/* Adds an item whose key is complete, with `ticks` as its time. */
RS_ALWAYS_INLINE rs_cached_counter *rs_add(const rs_call *call, rs_item item, rs_ticks ticks) {
  unsigned role = item.key.role;
  rs_cached_counter *counter = rs_find_counter(call->thread, item.key, item.bytes);
  if (!__builtin_constant_p(role) || role > RS_ROLE_EMPTY_POLL) rs_note_size(counter, item.bytes);
  rs_counter_record *record = counter->record;
  if (role == RS_ROLE_TRANSFER || role == RS_ROLE_TRANSFER_PART) record->other += item.other;
  /* The explanation of a hang shows the tag and time of the last message to each peer. */
  if (role == RS_ROLE_SEND || role == RS_ROLE_SENT_MESSAGE) record->via = item.tag, record->other = call->left;
  record->count++;
  record->ticks += ticks;
  if (call->modes & RS_MODE_TRACE) rs_trace_item(call->thread, counter, call->entered, call->left, &item);
  return counter;
}

/* Counts a message or transfer that this call has started, beside the call itself. */
RS_INLINE void rs_count_part(const rs_call *call, rs_item item, rs_ticks ticks) {
  item.key.path = call->path;
  item.key.via = item.key.role >= RS_ROLE_RECEIVED_MESSAGE ? call->path : 0;
  rs_add(call, item, ticks);
}

/* Counts the call itself. Every wrapper does this once, before it counts anything else. */
RS_INLINE void rs_count(const rs_call *call, rs_item item) {
  /* This comes first, so that a rank that is killed while it counts does not seem to be still in the call. */
  *(item.key.role == RS_ROLE_EMPTY_POLL ? &call->now->polled : &call->now->left) = call->left;
  rs_ticks ticks = call->left - call->entered;
  item.key.path = call->path;
  rs_cached_counter *counter = rs_add(call, item, ticks);
  if (rs_unlikely(ticks - counter->least >= counter->span)) rs_note_unusual_time(counter, ticks);
  if (call->modes & RS_MODE_PROBE_RECEIVES && call->thread->probed_wait) rs_note_probed_wait(call->thread, counter);
}

/* Counts a call that moved nothing. `role` is RS_ROLE_CALL or RS_ROLE_EMPTY_POLL. */
RS_INLINE void rs_count_call(const rs_call *call, unsigned role, const rs_comm *comm, int32_t peer) {
  rs_count(call, (rs_item){{.comm_class = comm->comm_class, peer, role}, .comm = comm->id});
}

/* Counts a call that has no communicator and no peer. */
RS_INLINE void rs_count_plain(const rs_call *call) { rs_count_call(call, RS_ROLE_CALL, &rs_no_comm, RS_PEER_NONE); }

/* The size of `count` elements. Use it only after the call has succeeded, and only for arguments that it has read. */
RS_INLINE uint64_t rs_bytes(const rs_call *call, MPI_Count count, MPI_Datatype type) {
  unsigned at = rs_type_index(RS_KEY(type));
  if (rs_likely(call->thread->types[at].handle == RS_KEY(type) && count >= 0))
    return count * call->thread->types[at].bytes;
  return rs_find_type_bytes(call->thread, count, type);
}

/* The size of the message that a status describes. */
RS_ALWAYS_INLINE uint64_t rs_arrived(const rs_call *call, const MPI_Status *status) {
  return call->modes & RS_MODE_QUERY_STATUS ? rs_query_status(status) : rs_peek_status(status);
}

#pragma GCC visibility pop
