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
  /* Room for the cells that share the call's time. */
  rs_cell_record **cells;
  uint64_t pending_bytes;
} rs_batch;

/* ---- requests.c ---- */

bool rs_make_room(rs_thread *thread, int count);
/* `statuses` is NULL for the forms that have one status. `done` and `indices` are NULL but for the "some" forms. */
void rs_batch_failed(const rs_call *call, const rs_batch *batch, int code, const MPI_Status *statuses, const int *done,
                     const int *indices);
/* Counts a completed request the long way. Gives its cell if it has a peer, and so a share in the call's time. */
rs_cell_record *rs_count_completion(const rs_call *call, const rs_object *object, const MPI_Status *status);
/* With locks: the end of a batch, of which `done` requests have completed. */
void rs_return_claimed(const rs_batch *batch, int done, const int *indices);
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

typedef struct {
  MPI_Request handle;
  rs_object *object;
  rs_cell_record *cell;
} rs_room_for_one;

RS_INLINE rs_batch rs_await_one(const rs_call *call, const MPI_Request *request, rs_room_for_one *room) {
  room->handle = request ? *request : MPI_REQUEST_NULL;
  call->thread->record->handle = RS_KEY(room->handle);
  rs_batch batch = {1, &room->handle, request ? request : &room->handle, &room->object, &room->cell, 0};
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
  rs_batch batch = {count, call->thread->handles, requests, call->thread->objects, call->thread->completions, 0};
  rs_open_batch(call, &batch);
  return batch;
}

/* Counts a plain send or receive that ends as the last one from the same entry did, and gives its cell; else NULL. */
RS_ALWAYS_INLINE rs_cell_record *rs_count_repeated_completion(const rs_call *call, const rs_object *object,
                                                             const MPI_Status *status) {
  if (rs_unlikely(object->flags != RS_REQUEST_ACTIVE)) return NULL;
  if (call->modes & RS_MODE_LOCKS && __atomic_load_n(&rs_objects.cancels_claimed, __ATOMIC_ACQUIRE)) return NULL;
  rs_entry *entry = __atomic_load_n(&((rs_entry *)object->link)->completion, __ATOMIC_ACQUIRE);
  if (rs_unlikely(entry->site != call->site)) return NULL;
  bool sent = object->kind == RS_OBJECT_SEND;
  if (rs_unlikely(entry->size != (sent ? object->bytes : rs_arrived(call, status)))) return NULL;
  rs_item item = {.bytes = entry->size, .comm = object->communicator, .serial = object->serial};
  item.tag = sent ? object->tag : status->MPI_TAG;
  rs_add(call, entry, &item, 0);
  if (!entry->cell) __builtin_unreachable();
  return entry->cell;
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

  rs_cell_record **cells = batch->cells;
  unsigned peers = 0;
  uint64_t ended_bytes = 0;
  for (int k = 0; k < done; k++) {
    int i = indices ? indices[k] : k;
    rs_object *object = claimed ? batch->objects[i] : rs_take_object(RS_KEY(batch->before[i]));
    if (rs_unlikely(!object)) continue;
    rs_cell_record *cell = rs_count_repeated_completion(call, object, &statuses[k]);
    if (rs_likely(cell) && !claimed) {
      ended_bytes += object->bytes;
      rs_recycle_object(object);
    } else if (!cell) {
      cell = rs_count_completion(RS_COPY(*call), object, &statuses[k]);
      if (!claimed) rs_close_request(object, batch->after[i], true);
      if (!cell) continue;
    }
    cells[peers++] = cell;
  }
  if (!claimed) rs_objects.pending_bytes -= ended_bytes;

  rs_ticks ticks = call->left - call->entered;
  if (batch->count > 1 && peers > 1) {
    rs_ticks share = ticks / peers;
    for (unsigned k = 1; k < peers; k++) cells[k]->ticks += share;
    ticks -= (peers - 1) * share;
  }
  if (peers) cells[0]->ticks += ticks;
  if (claimed) rs_return_claimed(RS_COPY(*batch), done, indices);
}

#pragma GCC visibility pop
