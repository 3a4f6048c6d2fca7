/* Following requests through the Wait and Test forms. */
#pragma once
#include "messages.h"

#pragma GCC visibility push(hidden)

/* The requests of one Wait or Test call. */
typedef struct {
  int count;
  /* As they were before the call, and the program's own array, in which MPI nulls those that it frees. */
  const MPI_Request *before, *after;
  /* With locks, objects leave the table before the call: a handle that it frees may at once be another thread's. */
  rs_object **objects;
  uint64_t pending_bytes;
} rs_batch;

/* ---- requests.c ---- */

bool rs_make_room(rs_thread *thread, int count);
/* `statuses` is NULL for the forms that have one status. `done` and `indices` are NULL but for the "some" forms. */
void rs_batch_failed(const rs_call *call, const rs_batch *batch, int code, const MPI_Status *statuses, const int *done,
                     const int *indices);
/* Counts a request that was cancelled, read from a file or is otherwise no plain send or receive. */
void rs_count_rare_completion(rs_call call, rs_object *object, const MPI_Status *status, rs_ticks share);
void rs_peeked(const rs_call *call, MPI_Request request, const MPI_Status *status);
/* Open MPI may give a persistent request a new handle when it is started again. */
void rs_started(const rs_call *call, int count, const MPI_Request *before, const MPI_Request *after);
void rs_cancelling(const rs_call *call, MPI_Request request);
/* Takes an object out of the table ahead of a call that frees its handle. `rs_settle` must follow. */
rs_object *rs_claim(const rs_call *call, uint64_t handle);
/* Discards a claimed object, or puts it back if it was not `freed` after all. */
void rs_settle(const rs_call *call, rs_object *object, bool freed);
void rs_request_freed(const rs_call *call, const rs_object *object);
void rs_received_matched(const rs_call *call, const rs_object *message, const MPI_Status *status);
void rs_matched_posted(const rs_call *call, const rs_object *message, MPI_Request request);

RS_ALWAYS_INLINE void rs_open_batch(const rs_call *call, rs_batch *batch) {
  /* Rounded up to its size class, so that a steady pattern stays in one cell. */
  uint64_t pending = __atomic_load_n(&rs_objects.pending_bytes, __ATOMIC_RELAXED);
  batch->pending_bytes = pending <= 1 ? pending : 2ull << (63 - __builtin_clzll(pending - 1));
  if (!(call->modes & RS_MODE_LOCKS)) return;
  rs_lock_objects(call->modes);
  for (int i = 0; i < batch->count; i++) batch->objects[i] = rs_take_object(RS_KEY(batch->before[i]));
  rs_unlock_objects(call->modes);
}

/* `before` and `object` are room for one each. */
RS_INLINE rs_batch rs_await_one(const rs_call *call, const MPI_Request *request, MPI_Request *before,
                                rs_object **object) {
  *before = request ? *request : MPI_REQUEST_NULL;
  call->thread->record->handle = RS_KEY(*before);
  rs_batch batch = {1, before, request ? request : before, object, 0};
  rs_open_batch(call, &batch);
  return batch;
}

/* Copies requests to `thread->handles`, and gives how many. */
RS_INLINE int rs_save_requests(rs_thread *thread, int count, const MPI_Request *requests) {
  if (rs_unlikely(count < 0 || !requests || (count > thread->room && !rs_make_room(thread, count)))) count = 0;
  if (count <= 4)
    for (int i = 0; i < 4 && i < count; i++) thread->handles[i] = requests[i];
  else
    __builtin_memcpy(thread->handles, requests, count * sizeof *requests);
  return thread->record->request_count = count;
}

RS_INLINE rs_batch rs_await_many(const rs_call *call, int count, const MPI_Request *requests) {
  count = rs_save_requests(call->thread, count, requests);
  rs_batch batch = {count, call->thread->handles, requests, call->thread->objects, 0};
  rs_open_batch(call, &batch);
  return batch;
}

RS_ALWAYS_INLINE rs_item rs_item_for(unsigned role, const rs_object *object) {
  return (rs_item){role, 0, object->peer, object->group, object->bytes, 0, object->tag, object->communicator, object->serial};
}

RS_ALWAYS_INLINE bool rs_has_peer(const rs_object *object) {
  return object && object->flags & RS_REQUEST_ACTIVE && object->kind <= RS_OBJECT_RECEIVE;
}

RS_ALWAYS_INLINE void rs_count_completion(const rs_call *call, rs_object *object, const MPI_Status *status,
                                          rs_ticks share) {
  /* Posted while recording was paused. */
  if (rs_unlikely(!object->path)) return;
  if (rs_unlikely((object->flags & ~RS_REQUEST_PERSISTENT) != RS_REQUEST_ACTIVE || object->kind > RS_OBJECT_RECEIVE ||
                  (call->modes & RS_MODE_LOCKS && __atomic_load_n(&rs_objects.cancels_claimed, __ATOMIC_ACQUIRE))))
    return rs_count_rare_completion(*call, object, status, share);
  rs_item item = rs_item_for(RS_ROLE_COMPLETED_SEND, object);
  if (object->kind == RS_OBJECT_SEND) {
    rs_tally(call, RS_LANE_SENT, object->path, &item, share);
    return;
  }
  item.role = RS_ROLE_RECEIVED_MESSAGE;
  item.bytes = rs_arrived(call, status);
  item.tag = status->MPI_TAG;
  if (rs_unlikely(object->peer == RS_PEER_ANY)) {
    item.flags = RS_CELL_WILDCARD;
    item.peer = rs_world_rank(object->link, status->MPI_SOURCE);
  }
  rs_tally(call, RS_LANE_RECEIVED, object->path, &item, share);
}

/* Returns an object to the table, or discards it if MPI has freed its handle. */
RS_ALWAYS_INLINE void rs_close_request(rs_object *object, MPI_Request now, bool completed) {
  if (now == MPI_REQUEST_NULL) return rs_discard_object(object);
  if (completed) rs_deactivate(object);
  rs_file_object(object);
}

/* Counts a call that completed `done` requests: those at `indices`, or else the first ones. Statuses are in that order. */
RS_INLINE void rs_completed(const rs_call *call, const rs_batch *batch, int done, const int *indices,
                            const MPI_Status *statuses, bool empty_poll) {
  unsigned role = empty_poll ? RS_ROLE_EMPTY_POLL : RS_ROLE_CALL;
  rs_count(call, &(rs_item){.role = role, .peer = RS_PEER_NONE, .bytes = empty_poll ? 0 : batch->pending_bytes});
  bool claimed = call->modes & RS_MODE_LOCKS;
  if (rs_unlikely(done > batch->count)) done = 0;

  unsigned peers = 0;
  for (int k = 0; k < done; k++) {
    int i = indices ? indices[k] : k;
    if (!claimed) batch->objects[i] = rs_take_object(RS_KEY(batch->before[i]));
    peers += rs_has_peer(batch->objects[i]);
  }
  rs_ticks share = call->left - call->entered, spare = 0;
  if (peers > 1) spare = share % peers, share /= peers;

  for (int k = 0; k < done; k++) {
    int i = indices ? indices[k] : k;
    rs_object *object = batch->objects[i];
    if (rs_unlikely(!object)) continue;
    rs_count_completion(call, object, &statuses[k], rs_has_peer(object) ? share + spare : 0);
    if (rs_has_peer(object)) spare = 0;
    if (!claimed) rs_close_request(object, batch->after[i], true);
  }
  if (!claimed) return;

  rs_lock_objects(call->modes);
  for (int k = 0; k < done; k++) {
    rs_object *object = batch->objects[indices ? indices[k] : k];
    if (object) rs_deactivate(object);
  }
  for (int i = 0; i < batch->count; i++)
    if (batch->objects[i]) rs_close_request(batch->objects[i], batch->after[i], false);
  rs_unlock_objects(call->modes);
}

#pragma GCC visibility pop
