/* What point-to-point calls and transfers add, once they have succeeded. */
#pragma once
#include "objects.h"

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
                   wildcard ? RS_CELL_WILDCARD : 0,
                   envelope->peer,
                   envelope->comm->group,
                   envelope->bytes,
                   0,
                   envelope->tag,
                   envelope->comm->id,
                   serial};
}

RS_ALWAYS_INLINE void rs_note_tag(const rs_call *call, rs_entry *entry, int tag) {
  entry->cell->via = (uint32_t)tag;
  entry->cell->other = call->left;
}

/* A new request's object, for `rs_follow`. It is active unless `flags` has RS_REQUEST_PERSISTENT. */
RS_ALWAYS_INLINE rs_object rs_describe(const rs_call *call, unsigned kind, unsigned flags, const rs_envelope *envelope) {
  bool wildcard = envelope->peer == RS_PEER_ANY;
  if (rs_unlikely(wildcard)) rs_comm_hold(envelope->comm);
  return (rs_object){
      .head = sizeof(rs_object) / 8 << 8 | RS_KIND_OBJECT,
      .kind = kind <= RS_OBJECT_RECEIVE && envelope->peer == RS_PEER_NONE ? RS_OBJECT_OTHER_REQUEST : kind,
      .flags = flags | (flags & RS_REQUEST_PERSISTENT ? 0 : RS_REQUEST_ACTIVE) | (wildcard ? RS_REQUEST_WILDCARD : 0),
      .path = call->site->path,
      .made_at = call->site->path,
      .communicator = envelope->comm->id,
      .group = envelope->comm->group,
      .peer = envelope->peer,
      .bytes = envelope->bytes,
      .link = wildcard ? (void *)envelope->comm : &rs_no_entry,
      .tag = envelope->tag,
  };
}

/* Puts a request in the table and gives its serial. From then on another thread may take it, by a shared handle.
 * `start` is an object up to its `handle`, and `whole` the same object if its later fields count too. */
RS_ALWAYS_INLINE uint32_t rs_follow_start(const rs_call *call, MPI_Request request, const void *start, int tag,
                                          uint64_t pending_bytes, const rs_object *whole) {
  enum { WITH_KIND = 16 };
  rs_lock_objects(call->modes);
  rs_object *object = rs_add_object(RS_KEY(request));
  uint32_t serial = object->serial = whole && whole->serial ? whole->serial : ++rs_objects.serial;
  object->tag = tag;
  if (whole) object->other_bytes = whole->other_bytes;
  rs_objects.pending_bytes += pending_bytes;
  __builtin_memcpy((char *)object + WITH_KIND, (const char *)start + WITH_KIND, offsetof(rs_object, handle) - WITH_KIND);
  rs_publish();
  __builtin_memcpy(object, start, WITH_KIND);
  rs_unlock_objects(call->modes);
  return serial;
}

RS_INLINE uint32_t rs_follow(const rs_call *call, MPI_Request request, rs_object object) {
  return rs_follow_start(call, request, &object, object.tag, object.flags & RS_REQUEST_ACTIVE ? object.bytes : 0, &object);
}

/* ---- Sends and receives ----
 *
 * Most calls repeat the arguments of an earlier one at their site, in the same order. They go straight to its entry. */

/* messages.c: the long way, which also teaches the site. `request` is NULL for a blocking call. */
void rs_learn_send(const rs_call *call, MPI_Comm comm, int peer, int tag, MPI_Count count, MPI_Datatype type,
                   const MPI_Request *request);
void rs_learn_post(const rs_call *call, MPI_Comm comm, int peer, int tag, MPI_Count count, MPI_Datatype type,
                   const MPI_Request *request);
void rs_learn_receive(const rs_call *call, MPI_Comm comm, int source, const MPI_Status *status);

RS_ALWAYS_INLINE rs_arguments rs_arguments_of(MPI_Comm comm, uint64_t type, int first, int second) {
  uint64_t epoch = __atomic_load_n(&rs_handle_epoch, __ATOMIC_RELAXED);
  return (rs_arguments){RS_KEY(comm) + epoch, type, (uint32_t)first | (uint64_t)(uint32_t)second << 32};
}

/* The entry for a call that is the expected repeat, or NULL. */
RS_ALWAYS_INLINE rs_entry *rs_repeat_of(const rs_call *call, rs_arguments given) {
  rs_entry *entry = call->site->recent[RS_LANE_CALL]->successor;
  if (rs_unlikely(entry->arguments.numbers != given.numbers || entry->arguments.type != given.type ||
                  entry->arguments.comm != given.comm))
    return NULL;
  return call->site->recent[RS_LANE_CALL] = entry;
}

RS_ALWAYS_INLINE void rs_count_repeat(const rs_call *call, rs_entry *entry, int tag, uint32_t serial) {
  rs_mark_returned(call, false);
  rs_item item = {.bytes = entry->size, .tag = tag, .comm = entry->comm_id, .serial = serial};
  rs_add(call, entry, &item, call->left - call->entered);
  rs_note_time(call, entry);
}

/* A send, blocking or not, or else (`sends` is false) a nonblocking receive. */
RS_INLINE void rs_started_message(const rs_call *call, bool sends, MPI_Comm comm, int peer, int tag, MPI_Count count,
                                  MPI_Datatype type, const MPI_Request *request) {
  rs_entry *entry = count == (int)count ? rs_repeat_of(call, rs_arguments_of(comm, RS_KEY(type), peer, count)) : NULL;
  if (!entry) return (sends ? rs_learn_send : rs_learn_post)(RS_COPY(*call), comm, peer, tag, count, type, request);
  rs_count_repeat(call, entry, tag, request ? rs_follow_start(call, *request, entry->request, tag, entry->size, NULL) : 0);
  if (sends) rs_note_tag(call, entry, tag);
}

RS_INLINE void rs_received(const rs_call *call, MPI_Comm comm, int source, const MPI_Status *status) {
  rs_entry *entry = rs_repeat_of(call, rs_arguments_of(comm, rs_arrived(call, status), source, status->MPI_SOURCE));
  if (!entry) return rs_learn_receive(RS_COPY(*call), comm, source, status);
  rs_count_repeat(call, entry, status->MPI_TAG, 0);
}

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

/* `matched` is the handle that a matched probe gave, or 0. */
RS_INLINE void rs_probed(const rs_call *call, rs_envelope found, int source, uint64_t matched) {
  uint32_t serial = 0;
  if (matched && found.peer != RS_PEER_NONE) {
    /* Followed like a request that is not active, until a matched receive takes it. */
    MPI_Request handle = (MPI_Request)matched;
    serial = rs_follow(call, handle, rs_describe(call, RS_OBJECT_MESSAGE, RS_REQUEST_PERSISTENT, &found));
  }
  found.bytes = 0;
  rs_item item = rs_item_of(RS_ROLE_POST, source == MPI_ANY_SOURCE, &found, serial);
  rs_count(call, &item);
}

/* ---- Collectives, one-sided calls and files ---- */

RS_ALWAYS_INLINE bool rs_is_root(const rs_comm *comm, int root) { return root == (comm->inter ? MPI_ROOT : comm->rank); }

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

/* Counts a call that is not point-to-point. With RS_CELL_INWARD `size.bytes` were received and `other` sent. */
RS_INLINE void rs_count_other(const rs_call *call, unsigned role, unsigned flags, rs_envelope size, uint64_t other,
                              uint32_t serial) {
  rs_item item = {role, flags, size.peer, size.comm->group, size.bytes, other, size.tag, size.comm->id, serial};
  rs_count(call, &item);
}

/* Follows a request that is not point-to-point, and gives its serial. `other` is as `otherBytes` in the layout. */
RS_INLINE uint32_t rs_follow_other(const rs_call *call, MPI_Request request, unsigned kind, unsigned flags,
                                   rs_envelope size, uint64_t other) {
  rs_object object = rs_describe(call, kind, flags, &size);
  object.other_bytes = other;
  return rs_follow(call, request, object);
}

#pragma GCC visibility pop
