/* Following requests through the Wait and Test calls. */
#pragma once
#include "messages/messages.h"

#pragma GCC visibility push(hidden)

/* The requests of one Wait or Test call. */
typedef struct {
  int count;
  /* The handles as they were before the call, and the program's own array, in which MPI nulls those that it frees. */
  const MPI_Request *before, *after;
  /* Space for the counters that share the call's time. */
  rs_counter_record **counters;
  /* With RS_MODE_LOCKS the objects are taken before the call, since a handle that it frees may at once be given to
   * another thread. */
  rs_object **objects;
} rs_batch;

/* ---- requests.c ---- */

/* Makes the thread's arrays large enough for `count` requests, and says whether it could. */
bool rs_grow_batch(rs_thread *thread, int count);
/* Counts a request that is no ordinary send or receive. The rest is as for `rs_count_completion`. */
rs_counter_record *rs_count_other_completion(const rs_call *call, const rs_object *object, const MPI_Status *status,
                                             rs_ticks ticks);
/* Counts a Wait or Test call that failed, and those of its requests that have ended. `single` is for the forms that
 * have one status. `done` and `indices` are NULL for the forms that have none. */
void rs_batch_failed(const rs_call *call, const rs_batch *batch, int code, const MPI_Status *statuses, bool single,
                     const int *done, const int *indices);
/* Counts a blocking receive that failed, and says whether its buffer was too small. It has then taken a message all the
 * same, which one of the next two counts. `out` is the message that a Sendrecv sent. */
bool rs_receive_failed(const rs_call *call, int code);
void rs_count_truncated(const rs_call *call, rs_envelope out, rs_envelope posted, const MPI_Status *status);
void rs_matched_truncated(const rs_call *call, const rs_object *message);
/* Counts an MPI_Request_get_status that found its request complete. */
void rs_peeked(const rs_call *call, MPI_Request request, const MPI_Status *status);
/* Counts a Start or Startall. Open MPI may give a persistent request a new handle when it is started again. */
void rs_started(const rs_call *call, int count, const MPI_Request *before, const MPI_Request *after);
void rs_cancelling(const rs_call *call, MPI_Request request);
/* Takes an object out of the table ahead of a call that frees its handle. `rs_settle` must follow. */
rs_object *rs_claim(const rs_call *call, uint64_t handle);
/* Discards a claimed object, or puts it back if it was not `freed` after all. */
void rs_settle(const rs_call *call, rs_object *object, bool freed);
void rs_request_freed(const rs_call *call, const rs_object *object);
/* These count an Mrecv and an Imrecv. `message` is the claimed object of the matched probe, or NULL. */
void rs_received_matched(const rs_call *call, const rs_object *message, const MPI_Status *status);
void rs_matched_posted(const rs_call *call, const rs_object *message, MPI_Request request);

/* ---- Before the call ---- */

RS_ALWAYS_INLINE rs_batch rs_open_batch(const rs_call *call, rs_batch batch) {
  if (!(call->modes & RS_MODE_LOCKS)) return batch;
  rs_lock_objects(call->modes);
  for (int i = 0; i < batch.count; i++) batch.objects[i] = rs_take_object(RS_KEY(batch.before[i]));
  rs_unlock_objects(call->modes);
  return batch;
}

/* A call on a single request keeps its arrays on the stack. */
typedef struct {
  MPI_Request handle;
  rs_object *object;
  rs_counter_record *counter;
} rs_single;

RS_INLINE rs_batch rs_await_one(const rs_call *call, const MPI_Request *request, rs_single *single) {
  single->handle = rs_likely(request) ? *request : MPI_REQUEST_NULL;
  call->now->handle = RS_KEY(single->handle);
  return rs_open_batch(
      call, (rs_batch){1, &single->handle, request ? request : &single->handle, &single->counter, &single->object});
}

/* Copies requests to `thread->handles`, where readers see them too, and gives how many. */
RS_INLINE int rs_save_requests(rs_thread *thread, int count, const MPI_Request *requests) {
  if (rs_unlikely(count < 0 || !requests || (count > thread->capacity && !rs_grow_batch(thread, count)))) count = 0;
  if (count <= 4)
    for (int i = 0; i < 4 && i < count; i++) thread->handles[i] = requests[i];
  else __builtin_memcpy(thread->handles, requests, count * sizeof *requests);
  return thread->record->request_count = count;
}

RS_INLINE rs_batch rs_await_many(const rs_call *call, int count, const MPI_Request *requests) {
  rs_thread *thread = call->thread;
  count = rs_save_requests(thread, count, requests);
  return rs_open_batch(call, (rs_batch){count, thread->handles, requests, thread->completions, thread->objects});
}

/* ---- After the call ---- */

/* The request as an item that this call completes. */
RS_ALWAYS_INLINE rs_item rs_item_for(const rs_call *call, unsigned role, const rs_object *object) {
  rs_counter_key key = {object->path, call->path, object->comm_class, object->peer, role, 0};
  return (rs_item){key, object->bytes, 0, object->tag, object->serial, object->communicator};
}

/* Counts a request that has completed. If it has a peer, it gets `ticks` of the call's time and its counter is given.
 *
 * Sends and receives may come in any order, so they differ here by values and not by branches. */
RS_ALWAYS_INLINE rs_counter_record *rs_count_completion(const rs_call *call, const rs_object *object,
                                                        const MPI_Status *status, rs_ticks ticks) {
  if (rs_unlikely((object->flags & ~(RS_REQUEST_PERSISTENT | RS_REQUEST_WILDCARD | RS_REQUEST_SYNCHRONOUS)) !=
                      RS_REQUEST_ACTIVE ||
                  object->kind > RS_OBJECT_RECEIVE || !object->path ||
                  (call->modes & RS_MODE_LOCKS && __atomic_load_n(&rs_objects.cancels_claimed, __ATOMIC_ACQUIRE))))
    return rs_count_other_completion(RS_COPY(*call), object, status, ticks);
  uint64_t received = -(uint64_t)(object->kind == RS_OBJECT_RECEIVE);
  rs_item item = rs_item_for(call, received ? RS_ROLE_RECEIVED_MESSAGE : RS_ROLE_COMPLETED_SEND, object);
  if (call->modes & (RS_MODE_QUERY_STATUS | RS_MODE_TRACE)) {
    if (received) item.bytes = rs_arrived(call, status), item.tag = status->MPI_TAG;
  } else {
    item.bytes ^= (item.bytes ^ rs_peek_status(status)) & received;
  }
  if (rs_unlikely(object->flags & RS_REQUEST_WILDCARD)) {
    item.key.flags = RS_COUNTER_WILDCARD;
    item.key.peer = rs_world_rank(object->link, status->MPI_SOURCE);
  }
  return rs_add(call, item, ticks)->record;
}

RS_ALWAYS_INLINE void rs_return_claimed(const rs_batch *batch, int done, const int *indices) {
  rs_lock_objects(RS_MODE_LOCKS);
  for (int k = 0; k < done; k++) {
    rs_object *object = batch->objects[indices ? indices[k] : k];
    if (object) rs_deactivate(object);
  }
  for (int i = 0; i < batch->count; i++)
    if (batch->objects[i])
      batch->after[i] == MPI_REQUEST_NULL ? rs_discard_object(batch->objects[i]) : rs_file_object(batch->objects[i]);
  rs_unlock_objects(RS_MODE_LOCKS);
}

/* Counts a Test call that completed nothing. */
RS_INLINE void rs_found_nothing(const rs_call *call, rs_batch batch) {
  rs_count(call, (rs_item){.key = {.peer = RS_PEER_NONE, RS_ROLE_EMPTY_POLL}});
  if (call->modes & RS_MODE_LOCKS) rs_return_claimed(&batch, 0, NULL);
}

/* Counts a call that completed `done` requests: those at `indices`, or else the first ones. The statuses are in that
 * order. The requests that have a peer share the call's time equally. */
RS_INLINE void rs_completed(const rs_call *call, rs_batch batch, int done, const int *indices,
                            const MPI_Status *statuses) {
  rs_count(call, (rs_item){{.peer = RS_PEER_NONE, RS_ROLE_CALL}, .bytes = rs_objects.pending_bytes});
  if (rs_unlikely(done < 0 || done > batch.count)) done = 0;
  bool claimed = call->modes & RS_MODE_LOCKS;
  rs_ticks ticks = call->left - call->entered, share = done > 1 ? ticks / done : ticks;
  int peers = 0;
  for (int k = 0; k < done; k++) {
    int i = indices ? indices[k] : k;
    uint64_t handle = RS_KEY(batch.before[i]);
    bool freed = rs_likely(batch.after[i] == MPI_REQUEST_NULL);
    rs_object *object = claimed ? batch.objects[i] : freed ? rs_take_object(handle) : rs_peek_object(handle);
    if (rs_unlikely(!object)) continue;
    rs_counter_record *counter = rs_count_completion(call, object, &statuses[k], share);
    if (done > 1 && rs_likely(counter)) batch.counters[peers++] = counter;
    if (!claimed) freed ? rs_discard_object(object) : rs_deactivate(object);
  }
  /* What the requests without a peer have not taken goes to the others, and what rounding has left to the first. */
  rs_ticks more = peers && peers < done ? ticks / peers - share : 0;
  for (int k = 0; more && k < peers; k++) batch.counters[k]->ticks += more;
  if (peers) batch.counters[0]->ticks += ticks - peers * (share + more);
  if (claimed) rs_return_claimed(&batch, done, indices);
}

#pragma GCC visibility pop
