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
  else __builtin_memcpy(thread->handles, requests, count * sizeof *requests);
  return thread->record->request_count = count;
}

RS_INLINE rs_batch rs_await_many(const rs_call *call, int count, const MPI_Request *requests) {
  count = rs_save_requests(call->thread, count, requests);
  rs_batch batch = {count, call->thread->handles, requests, call->thread->objects, call->thread->completions, 0};
  rs_open_batch(call, &batch);
  return batch;
}

/* The entry for a plain send or receive that ends as the last one from the same entry did; else NULL. */
RS_ALWAYS_INLINE rs_entry *rs_repeated_completion(const rs_call *call, const rs_object *object,
                                                  const MPI_Status *status) {
  if (rs_unlikely(object->flags != RS_REQUEST_ACTIVE)) return NULL;
  if (call->modes & RS_MODE_LOCKS && __atomic_load_n(&rs_objects.cancels_claimed, __ATOMIC_ACQUIRE)) return NULL;
  rs_entry *entry = __atomic_load_n(&((rs_entry *)object->link)->completion, __ATOMIC_ACQUIRE);
  uint64_t bytes = object->kind == RS_OBJECT_SEND ? object->bytes : rs_arrived(call, status);
  if (rs_unlikely(entry->site != call->site || entry->size != bytes)) return NULL;
  if (!entry) __builtin_unreachable();
  return entry;
}

RS_ALWAYS_INLINE void rs_count_repeated_completion(const rs_call *call, rs_entry *entry, const rs_object *object,
                                                   const MPI_Status *status, rs_ticks share) {
  rs_item item = {.bytes = entry->size, .comm = object->communicator, .serial = object->serial};
  item.tag = object->kind == RS_OBJECT_SEND ? object->tag : status->MPI_TAG;
  rs_add(call, entry, &item, share);
}

/* Returns an object to the table, or discards it if MPI has freed its handle. */
RS_ALWAYS_INLINE void rs_close_request(rs_object *object, MPI_Request now, bool completed) {
  if (now == MPI_REQUEST_NULL) return rs_discard_object(object);
  if (completed) rs_deactivate(object);
  rs_file_object(object);
}

/* Goes through the requests from the first for as long as all are repeats, as in a steady exchange, where each has the
 * same `share` of the time. Gives how many those were. */
RS_ALWAYS_INLINE int rs_complete_repeats(const rs_call *call, const rs_batch *batch, int done,
                                         const MPI_Status *statuses, rs_ticks share) {
  const rs_map table = rs_objects.by_handle;
  rs_object *unused = rs_objects.unused;
  uint64_t ended_bytes = 0, handle = 0;
  void **place = NULL;
  int k = 0;
  for (; k < done; k++) {
    if (handle != RS_KEY(batch->before[k])) place = rs_map_search(&table, handle = RS_KEY(batch->before[k]));
    if (rs_unlikely(!place || !*place)) break;
    rs_object *object = ((rs_object *)*place)->next;
    rs_entry *entry = rs_repeated_completion(call, object, &statuses[k]);
    if (!entry) break;
    rs_take_from(place);
    rs_count_repeated_completion(call, entry, object, &statuses[k], share);
    batch->cells[k] = entry->cell;
    ended_bytes += object->bytes;
    object->kind = RS_OBJECT_FREE;
    object->next = unused;
    unused = object;
  }
  rs_objects.unused = unused;
  rs_objects.pending_bytes -= ended_bytes;
  return k;
}

/* Counts a call that completed `done` requests: those at `indices`, or else the first ones. Statuses are in that order.
 */
RS_INLINE void rs_completed(const rs_call *call, const rs_batch *batch, int done, const int *indices,
                            const MPI_Status *statuses, bool empty_poll) {
  unsigned role = empty_poll ? RS_ROLE_EMPTY_POLL : RS_ROLE_CALL;
  rs_count(call, &(rs_item){.role = role, .peer = RS_PEER_NONE, .bytes = empty_poll ? 0 : batch->pending_bytes});
  bool claimed = call->modes & RS_MODE_LOCKS;
  if (rs_unlikely(done > batch->count)) done = 0;
  rs_cell_record **cells = batch->cells;
  rs_ticks ticks = call->left - call->entered, guess = done > 1 ? ticks / done : ticks;
  int repeats = claimed || indices ? 0 : rs_complete_repeats(call, batch, done, statuses, guess), peers = repeats;
  if (rs_likely(repeats == done) && !claimed) {
    if (done > 1) cells[0]->ticks += ticks - done * guess;
    return;
  }

  for (int k = repeats; k < done; k++) {
    int i = indices ? indices[k] : k;
    rs_object *object = claimed ? batch->objects[i] : rs_take_object(RS_KEY(batch->before[i]));
    if (!object) continue;
    rs_entry *entry = rs_repeated_completion(call, object, &statuses[k]);
    if (entry) rs_count_repeated_completion(call, entry, object, &statuses[k], 0);
    rs_cell_record *cell = entry ? entry->cell : rs_count_completion(RS_COPY(*call), object, &statuses[k]);
    if (!claimed) rs_close_request(object, batch->after[i], true);
    if (cell) cells[peers++] = cell;
  }
  /* Requests without a peer take no share, so the repeats may have been given too little. */
  rs_ticks share = peers > 1 ? ticks / peers : ticks;
  for (int k = 0; k < peers && k < batch->count; k++) cells[k]->ticks += k < repeats ? share - guess : share;
  if (peers > 1) cells[0]->ticks += ticks - peers * share;
  if (claimed) rs_return_claimed(RS_COPY(*batch), done, indices);
}

#pragma GCC visibility pop
