/* What sends, receives and message probes add, once they have succeeded. */
#pragma once
#include "calls/count.h"

#pragma GCC visibility push(hidden)

/* A message's partner, as a world rank, and its size. A `peer` of RS_PEER_NONE is MPI_PROC_NULL. */
typedef struct {
  rs_comm *comm;
  int32_t peer;
  int tag;
  uint64_t bytes;
} rs_envelope;
#define RS_NO_MESSAGE ((rs_envelope){&rs_no_comm, RS_PEER_NONE, 0, 0})

/* The message that the arguments of a call describe. */
RS_INLINE rs_envelope rs_envelope_of(const rs_call *call, rs_comm *comm, int rank, int tag, MPI_Count count,
                                     MPI_Datatype type) {
  int32_t peer = rs_world_rank(comm, rank);
  return (rs_envelope){comm, peer, tag, rs_unlikely(peer == RS_PEER_NONE) ? 0 : rs_bytes(call, count, type)};
}

/* The message that a status describes. Some MPIs name a source even for MPI_PROC_NULL. */
RS_INLINE rs_envelope rs_arrival_of(const rs_call *call, rs_comm *comm, int source, const MPI_Status *status) {
  if (rs_unlikely(source == MPI_PROC_NULL)) return (rs_envelope){comm, RS_PEER_NONE, 0, 0};
  return (rs_envelope){comm, rs_world_rank(comm, status->MPI_SOURCE), status->MPI_TAG, rs_arrived(call, status)};
}

RS_ALWAYS_INLINE rs_item rs_item_of(unsigned role, unsigned flags, rs_envelope message, uint32_t serial) {
  rs_counter_key key = {.comm_class = message.comm->comm_class, message.peer, role, flags};
  return (rs_item){key, message.bytes, .tag = message.tag, serial, message.comm->id};
}

RS_ALWAYS_INLINE unsigned rs_wildcard_flag(int source) { return source == MPI_ANY_SOURCE ? RS_COUNTER_WILDCARD : 0; }

/* Counts a call that sends, posts or receives one message. `serial` is that of its request, or 0. */
RS_INLINE void rs_count_message(const rs_call *call, unsigned role, unsigned flags, rs_envelope message,
                                uint32_t serial) {
  if (rs_unlikely(message.peer == RS_PEER_NONE)) rs_count_without_peer(RS_COPY(*call), message.comm, serial);
  else rs_count(call, rs_item_of(role, flags, message, serial));
}

/* Starts to follow a new request, and gives its serial. The request is active unless it is RS_REQUEST_PERSISTENT.
 * `other` is as `otherBytes` in the layout. */
RS_INLINE uint32_t rs_follow(const rs_call *call, MPI_Request request, unsigned kind, unsigned flags,
                             rs_envelope message, uint64_t other) {
  bool wildcard = kind == RS_OBJECT_RECEIVE && message.peer == RS_PEER_ANY, active = !(flags & RS_REQUEST_PERSISTENT);
  rs_lock_objects(call->modes);
  rs_object *object = rs_add_object(RS_KEY(request));
  uint32_t serial = object->serial = ++rs_objects.serial;
  if (active) rs_objects.pending_bytes += message.bytes;
  if (wildcard) rs_comm_hold(object->link = message.comm);
  object->path = object->made_at = call->path;
  object->communicator = message.comm->id;
  object->comm_class = message.comm->comm_class;
  object->peer = message.peer;
  object->tag = message.tag;
  object->bytes = message.bytes;
  if (kind > RS_OBJECT_RECEIVE) object->other_bytes = other;
  object->flags = flags | (active ? RS_REQUEST_ACTIVE : 0) | (wildcard ? RS_REQUEST_WILDCARD : 0);
  rs_publish();
  object->kind = kind <= RS_OBJECT_RECEIVE && message.peer == RS_PEER_NONE ? RS_OBJECT_OTHER_REQUEST : kind;
  rs_unlock_objects(call->modes);
  return serial;
}

/* Counts a message probe. `status` is NULL if it found nothing. `matched` is the handle of a matched probe, or 0. */
RS_INLINE void rs_probed(const rs_call *call, rs_comm *comm, int source, const MPI_Status *status, uint64_t matched) {
  if (!status) return rs_count_call(call, RS_ROLE_EMPTY_POLL, comm, rs_world_rank(comm, source));
  rs_envelope found = rs_arrival_of(call, comm, source, status);
  uint32_t serial = 0;
  /* The message is followed like a request that is not active, until a matched receive takes it. */
  if (matched && found.peer != RS_PEER_NONE)
    serial = rs_follow(call, (MPI_Request)matched, RS_OBJECT_MESSAGE, RS_REQUEST_PERSISTENT, found, 0);
  found.bytes = 0;
  rs_count_message(call, RS_ROLE_POST, rs_wildcard_flag(source), found, serial);
}

/* Counts a Sendrecv or Isendrecv, and the message that it sends, which gets `ticks` of its time. */
RS_INLINE void rs_count_exchange(const rs_call *call, rs_envelope out, rs_envelope in, rs_ticks ticks,
                                 uint32_t serial) {
  rs_envelope both = {in.comm, in.peer == RS_PEER_NONE ? out.peer : in.peer, in.tag, out.bytes + in.bytes};
  rs_count_message(call, RS_ROLE_POST, 0, both, serial);
  if (out.peer != RS_PEER_NONE) rs_count_part(call, rs_item_of(RS_ROLE_SENT_MESSAGE, 0, out, serial), ticks);
}

/* Counts a Sendrecv, whose two messages share its time equally. `flags` are those of the received one. */
RS_INLINE void rs_exchanged(const rs_call *call, rs_envelope out, rs_envelope in, unsigned flags) {
  rs_ticks ticks = call->left - call->entered;
  rs_ticks sending = out.peer == RS_PEER_NONE ? 0 : in.peer == RS_PEER_NONE ? ticks : ticks / 2;
  rs_count_exchange(call, out, in, sending, 0);
  if (in.peer != RS_PEER_NONE) rs_count_part(call, rs_item_of(RS_ROLE_RECEIVED_MESSAGE, flags, in, 0), ticks - sending);
}

/* Counts an Isendrecv, whose request stands for its receive. */
RS_INLINE void rs_exchange_started(const rs_call *call, rs_envelope out, rs_envelope posted, MPI_Request request) {
  uint32_t serial = rs_follow(call, request, RS_OBJECT_RECEIVE, RS_REQUEST_EXCHANGE, posted, 0);
  rs_count_exchange(call, out, posted, call->left - call->entered, serial);
  if (call->modes & RS_MODE_TRACE) rs_trace_post(call->thread, rs_item_of(RS_ROLE_POST, 0, posted, serial));
}

#pragma GCC visibility pop
