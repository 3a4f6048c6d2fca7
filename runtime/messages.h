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
      .group = envelope->comm->group,
      .peer = envelope->peer,
      .bytes = envelope->bytes,
      .link = wildcard ? (void *)envelope->comm : &rs_no_entry,
      .tag = envelope->tag,
  };
}

/* An object for a request, in the table. Its kind must be stored last, and then `rs_end_following` called. */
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
  object->group = from->group;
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

/* ---- Repeats ----
 *
 * Most calls repeat the arguments of an earlier one at their site, in the same order. They go straight to its entry. */

/* `first` and `second` are numbers such as the peer and the count. With one beyond an int, nothing is repeated. */
RS_ALWAYS_INLINE rs_arguments rs_arguments_of(uint64_t comm, uint64_t type, int first, MPI_Count second) {
  uint64_t epoch = __atomic_load_n(&rs_handle_epoch, __ATOMIC_RELAXED);
  return (rs_arguments){second == (int)second ? comm + epoch : 1, type, (uint32_t)first | (uint64_t)second << 32};
}

/* Sets `call->repeated` if the call is the one that its site expects next. */
RS_INLINE bool rs_repeats(rs_call *call, rs_arguments given) {
  rs_entry *entry = call->site->recent[RS_LANE_CALL]->successor;
  if (rs_unlikely(entry->arguments.numbers != given.numbers || entry->arguments.type != given.type ||
                  entry->arguments.comm != given.comm))
    return false;
  if (!entry) __builtin_unreachable();
  call->repeated = call->site->recent[RS_LANE_CALL] = entry;
  return true;
}

/* Has the site expect `entry` after `previous` from now on, and says whether it can. */
RS_ALWAYS_INLINE bool rs_expect(rs_entry *previous, rs_entry *entry, rs_arguments given, const rs_item *item) {
  /* Folded and discarded entries have no site. */
  if (entry->size != item->bytes || !entry->site || given.comm == 1) return false;
  if (previous->site) previous->successor = entry;
  entry->arguments = given;
  entry->comm_id = item->comm;
  return true;
}

RS_INLINE void rs_count_repeat(const rs_call *call, bool empty_poll, int tag, uint32_t serial) {
  rs_entry *entry = call->repeated;
  rs_mark_returned(call, empty_poll);
  rs_item item = {.bytes = entry->size, .tag = tag, .comm = entry->comm_id, .serial = serial};
  rs_add(call, entry, &item, call->left - call->entered);
  rs_note_time(call, entry);
}

RS_INLINE uint32_t rs_follow_repeat(const rs_call *call, MPI_Request request) {
  enum { WITH_KIND = 16 };
  const char *from = (const char *)&call->repeated->request;
  rs_object *object = rs_begin_following(call, request, call->thread->record->tag, call->repeated->size);
  __builtin_memcpy((char *)object + WITH_KIND, from + WITH_KIND, offsetof(rs_object, handle) - WITH_KIND);
  rs_publish();
  __builtin_memcpy(object, from, WITH_KIND);
  return rs_end_following(call, object);
}

/* A repeated send, or else a nonblocking receive. `serial` is that of its request, or 0. */
RS_INLINE void rs_message_repeated(const rs_call *call, bool sends, uint32_t serial) {
  int tag = call->thread->record->tag;
  rs_count_repeat(call, false, tag, serial);
  if (sends) rs_note_tag(call, call->repeated, tag);
}

RS_INLINE void rs_transfer_repeated(const rs_call *call, bool collective) {
  call->repeated->cell->other += call->repeated->other;
  rs_count_repeat(call, false, collective ? (int)++call->repeated->communicator->collectives : 0, 0);
}

/* messages.c: the long way, which also teaches the site. `request` is NULL for a blocking call. */
void rs_learn_send(const rs_call *call, MPI_Comm comm, int peer, int tag, MPI_Count count, MPI_Datatype type,
                   const MPI_Request *request);
void rs_learn_post(const rs_call *call, MPI_Comm comm, int peer, int tag, MPI_Count count, MPI_Datatype type,
                   const MPI_Request *request);
void rs_learn_receive(const rs_call *call, const MPI_Status *status);

/* Only afterwards is it known whether a blocking receive is a repeat. Its arguments are in the thread's record. */
RS_ALWAYS_INLINE rs_arguments rs_receive_arguments(const rs_call *call, const MPI_Status *status) {
  const rs_thread_record *now = call->thread->record;
  return rs_arguments_of(now->handle, rs_arrived(call, status), now->peer, status->MPI_SOURCE);
}

RS_INLINE void rs_received(rs_call *call, const MPI_Status *status) {
  if (!rs_repeats(call, rs_receive_arguments(call, status))) return rs_learn_receive(RS_COPY(*call), status);
  rs_count_repeat(call, false, status->MPI_TAG, 0);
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

RS_INLINE void rs_probed_in_vain(const rs_call *call, const rs_comm *comm, int source, rs_arguments given) {
  rs_entry *previous = call->site->recent[RS_LANE_CALL];
  rs_count_call(call, comm, rs_world_rank(comm, source), true);
  rs_expect(previous, call->site->recent[RS_LANE_CALL], given, &(rs_item){.comm = comm->id});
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

/* Counts a call that is not point-to-point. With RS_CELL_INWARD `size.bytes` were received and `other` sent. */
RS_INLINE void rs_count_other(const rs_call *call, unsigned role, unsigned flags, rs_envelope size, uint64_t other,
                              uint32_t serial) {
  rs_item item = {role, flags, size.peer, size.comm->group, size.bytes, other, size.tag, size.comm->id, serial};
  rs_count(call, &item);
}

/* The same for a transfer that `given` describes in full, so that it can be repeated. */
RS_INLINE void rs_learn_transfer(const rs_call *call, unsigned flags, rs_envelope size, uint64_t other,
                                 rs_arguments given) {
  rs_entry *previous = call->site->recent[RS_LANE_CALL];
  rs_count_other(call, RS_ROLE_TRANSFER, flags, size, other, 0);
  rs_entry *entry = call->site->recent[RS_LANE_CALL];
  if (!rs_expect(previous, entry, given, &(rs_item){.bytes = size.bytes, .comm = size.comm->id})) return;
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
