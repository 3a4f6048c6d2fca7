/* What point-to-point calls and transfers add, once they have succeeded. */
#pragma once
#include "calls/count.h"

#pragma GCC visibility push(hidden)

/* A message's partner and size. A `peer` of RS_PEER_NONE is MPI_PROC_NULL. */
typedef struct {
  rs_comm *comm;
  int32_t peer;
  int tag;
  uint64_t bytes;
} rs_envelope;

RS_INLINE rs_envelope rs_envelope_of(const rs_call *call, rs_comm *comm, int rank, int tag, MPI_Count count,
                                     MPI_Datatype type) {
  int32_t peer = rs_world_rank(comm, rank);
  return (rs_envelope){comm, peer, tag, peer == RS_PEER_NONE ? 0 : rs_bytes(call, count, type)};
}

/* The message that a status describes. Some MPIs name a source even for MPI_PROC_NULL. */
RS_INLINE rs_envelope rs_arrival_of(const rs_call *call, rs_comm *comm, int source, const MPI_Status *status) {
  if (rs_unlikely(source == MPI_PROC_NULL)) return (rs_envelope){comm, RS_PEER_NONE, 0, 0};
  return (rs_envelope){comm, rs_world_rank(comm, status->MPI_SOURCE), status->MPI_TAG, rs_arrived(call, status)};
}

RS_ALWAYS_INLINE rs_item rs_item_of(unsigned role, bool wildcard, const rs_envelope *envelope, uint64_t serial) {
  return (rs_item){envelope->peer == RS_PEER_NONE ? RS_ROLE_CALL : role,
                   wildcard ? RS_COUNTER_WILDCARD : 0,
                   envelope->peer,
                   envelope->comm->comm_class,
                   envelope->bytes,
                   0,
                   envelope->tag,
                   envelope->comm->id,
                   serial};
}

RS_ALWAYS_INLINE void rs_note_tag(const rs_call *call, rs_entry *entry, int tag) {
  entry->counter->via = (uint32_t)tag;
  entry->counter->other = call->left;
}

/* A new request's object, for `rs_follow`. It is active unless `flags` has RS_REQUEST_PERSISTENT. */
RS_ALWAYS_INLINE rs_object rs_describe(const rs_call *call, unsigned kind, unsigned flags,
                                       const rs_envelope *envelope) {
  bool wildcard = envelope->peer == RS_PEER_ANY;
  if (rs_unlikely(wildcard)) rs_comm_hold(envelope->comm);
  return (rs_object){
      .kind = kind <= RS_OBJECT_RECEIVE && envelope->peer == RS_PEER_NONE ? RS_OBJECT_OTHER_REQUEST : kind,
      .flags = flags | (flags & RS_REQUEST_PERSISTENT ? 0 : RS_REQUEST_ACTIVE) | (wildcard ? RS_REQUEST_WILDCARD : 0),
      .path = call->site->path,
      .made_at = call->site->path,
      .communicator = envelope->comm->id,
      .comm_class = envelope->comm->comm_class,
      .peer = envelope->peer,
      .bytes = envelope->bytes,
      .link = wildcard ? (void *)envelope->comm : &rs_no_entry,
      .tag = envelope->tag,
  };
}

/* An object for a request. Its kind must be stored last, and then `rs_end_following` called. */
RS_ALWAYS_INLINE rs_object *rs_begin_following(const rs_call *call, MPI_Request request, int tag,
                                               uint64_t pending_bytes) {
  rs_lock_objects(call->modes);
  rs_object *object = rs_add_object(RS_KEY(request));
  object->serial = ++rs_objects.serial;
  object->tag = tag;
  rs_objects.pending_bytes += pending_bytes;
  return object;
}

/* Gives the serial. From here on another thread may take the object, by a shared handle. */
RS_ALWAYS_INLINE uint32_t rs_end_following(const rs_call *call, const rs_object *object) {
  uint32_t serial = object->serial;
  rs_unlock_objects(call->modes);
  return serial;
}

RS_ALWAYS_INLINE void rs_fill_object(rs_object *object, const rs_object *from) {
  object->flags = from->flags;
  object->path = from->path;
  object->made_at = from->made_at;
  object->communicator = from->communicator;
  object->comm_class = from->comm_class;
  object->peer = from->peer;
  object->bytes = from->bytes;
  object->link = from->link;
  rs_publish();
  object->kind = from->kind;
}

RS_INLINE uint32_t rs_follow(const rs_call *call, MPI_Request request, rs_object from) {
  rs_object *object = rs_begin_following(call, request, from.tag, from.flags & RS_REQUEST_ACTIVE ? from.bytes : 0);
  if (from.serial) object->serial = from.serial;
  object->other_bytes = from.other_bytes;
  rs_fill_object(object, &from);
  return rs_end_following(call, object);
}

/* ---- messages.c: these also teach the thread to expect a repeat. `request` is NULL for a blocking call. ---- */

void rs_sent(const rs_call *call, MPI_Comm comm, int peer, int tag, MPI_Count count, MPI_Datatype type,
             const MPI_Request *request);
void rs_posted(const rs_call *call, MPI_Comm comm, int peer, int tag, MPI_Count count, MPI_Datatype type,
               const MPI_Request *request);
void rs_received(const rs_call *call, MPI_Comm comm, int source, const MPI_Status *status);
/* `status` is NULL if the probe found nothing. `matched` is the handle that a matched probe gave, or 0. */
void rs_probed(const rs_call *call, MPI_Comm comm, int source, const MPI_Status *status, uint64_t matched);

/* ---- Other point-to-point calls ---- */

RS_INLINE void rs_prepared(const rs_call *call, unsigned kind, unsigned flags, rs_envelope envelope,
                           MPI_Request request) {
  rs_follow(call, request, rs_describe(call, kind, flags | RS_REQUEST_PERSISTENT, &envelope));
  rs_count_call(call, envelope.comm, RS_PEER_NONE, false);
}

/* Counts a Sendrecv or Isendrecv and the message that it sends, which gets `ticks` of its time. */
RS_INLINE void rs_count_exchange(const rs_call *call, const rs_envelope *out, const rs_envelope *in, rs_ticks ticks,
                                 uint32_t serial) {
  rs_envelope both = {in->comm, in->peer == RS_PEER_NONE ? out->peer : in->peer, in->tag, out->bytes + in->bytes};
  rs_item item = rs_item_of(RS_ROLE_POST, false, &both, serial);
  rs_count(call, &item);
  if (out->peer == RS_PEER_NONE) return;
  item = rs_item_of(RS_ROLE_SENT_MESSAGE, false, out, serial);
  rs_note_tag(call, rs_tally(call, RS_LANE_SENT, 0, &item, ticks), out->tag);
}

RS_INLINE void rs_exchanged(const rs_call *call, rs_envelope out, rs_envelope in, int source) {
  rs_ticks ticks = call->left - call->entered;
  rs_ticks sending = out.peer == RS_PEER_NONE ? 0 : in.peer == RS_PEER_NONE ? ticks : ticks / 2;
  rs_count_exchange(call, &out, &in, sending, 0);
  if (in.peer == RS_PEER_NONE) return;
  rs_item item = rs_item_of(RS_ROLE_RECEIVED_MESSAGE, source == MPI_ANY_SOURCE, &in, 0);
  rs_tally(call, RS_LANE_RECEIVED, 0, &item, ticks - sending);
}

RS_INLINE void rs_exchange_started(const rs_call *call, rs_envelope out, rs_envelope posted, MPI_Request request) {
  rs_object object = rs_describe(call, RS_OBJECT_RECEIVE, RS_REQUEST_EXCHANGE, &posted);
  object.serial = rs_follow(call, request, object);
  rs_count_exchange(call, &out, &posted, call->left - call->entered, object.serial);
  if (call->modes & RS_MODE_TRACE) rs_trace_post(call->thread, &object);
}

/* ---- Collectives, one-sided calls and files ---- */

RS_ALWAYS_INLINE bool rs_is_root(const rs_comm *comm, int root) {
  return root == (comm->inter ? MPI_ROOT : comm->rank);
}

RS_ALWAYS_INLINE bool rs_is_leaf(const rs_comm *comm, int root) {
  return !comm->inter || (root != MPI_ROOT && root != MPI_PROC_NULL);
}

RS_ALWAYS_INLINE int32_t rs_root_of(const rs_comm *comm, int root) {
  return comm->inter && root == MPI_ROOT ? rs_process->rank : rs_world_rank(comm, root);
}

RS_ALWAYS_INLINE bool rs_is_absent(uint64_t absent, int index) { return index < 64 && absent >> index & 1; }

/* The bytes of `blocks` blocks of a vector, but for those marked `absent`. `types` is NULL where all are of `type`. */
RS_INLINE uint64_t rs_vector_bytes(const rs_call *call, const void *counts, size_t count_bytes, MPI_Datatype type,
                                   const MPI_Datatype *types, int blocks, uint64_t absent) {
  uint64_t sum = 0;
  for (int i = 0; i < blocks; i++) {
    MPI_Count count = count_bytes == sizeof(int) ? ((const int *)counts)[i] : ((const MPI_Count *)counts)[i];
    if (!rs_is_absent(absent, i)) sum += types ? rs_bytes(call, count, types[i]) : (uint64_t)count;
  }
  return types ? sum : rs_bytes(call, sum, type);
}

/* Numbers a collective call on its communicator. The number stands in for a tag. */
RS_ALWAYS_INLINE int rs_next_collective(rs_comm *comm) { return (int)++comm->record->collectives; }

/* Counts a call that is not point-to-point. With RS_COUNTER_INWARD `size.bytes` were received and `other` sent. */
RS_INLINE rs_entry *rs_count_other(const rs_call *call, unsigned role, unsigned flags, rs_envelope size, uint64_t other,
                                   uint32_t serial) {
  rs_item item = {role, flags, size.peer, size.comm->comm_class, size.bytes, other, size.tag, size.comm->id, serial};
  return rs_count(call, &item);
}

/* The same for a call that `given` describes in full, so that it can be repeated. */
RS_INLINE void rs_count_repeatable(const rs_call *call, unsigned role, unsigned flags, rs_envelope size, uint64_t other,
                                   rs_arguments given) {
  rs_entry *entry = rs_count_other(call, role, flags, size, other, 0);
  if (!rs_expect(call, entry, given, &(rs_item){.bytes = size.bytes, .comm = size.comm->id})) return;
  entry->other = other;
  entry->communicator = size.comm->record;
}

/* Follows a request that is not point-to-point, and gives its serial. `other` is as `otherBytes` in the layout. */
RS_INLINE uint32_t rs_follow_other(const rs_call *call, MPI_Request request, unsigned kind, unsigned flags,
                                   rs_envelope size, uint64_t other) {
  rs_object object = rs_describe(call, kind, flags, &size);
  object.other_bytes = other;
  return rs_follow(call, request, object);
}

#pragma GCC visibility pop
