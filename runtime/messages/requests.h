/* Following requests through the Wait and Test forms. */
#pragma once
#include "messages/messages.h"

#pragma GCC visibility push(hidden)

/* The requests of one Wait or Test call. */
typedef struct {
  int count;
  /* As they were before the call, and the program's own array, in which MPI nulls those that it frees. */
  const MPI_Request *before, *after;
  /* Room for the cells that share the call's time. */
  rs_counter_record **cells;
  /* With locks, these are taken before the call: a handle that it frees may at once be another thread's. */
  rs_object **objects;
  uint64_t pending_bytes;
} rs_batch;

/* ---- requests.c ---- */

bool rs_make_room(rs_thread *thread, int count);
/* `statuses` is NULL for the forms that have one status. `done` and `indices` are NULL but for the "some" forms. */
void rs_batch_failed(const rs_call *call, const rs_batch *batch, int code, const MPI_Status *statuses, const int *done,
                     const int *indices);
/* Counts a call that completed `done` requests: those at `indices`, or else the first. Statuses are in that order. */
void rs_completed(const rs_call *call, const rs_batch *batch, int done, const int *indices, const MPI_Status *statuses,
                  bool empty_poll);
/* Counts the requests after the first `repeats`, which have had an equal share of the time among all that are done. */
void rs_complete_rest(const rs_call *call, const rs_batch *batch, int done, const int *indices,
                      const MPI_Status *statuses, int repeats);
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
  if (!(call->modes & RS_MODE_LOCKS)) return;
  rs_lock_objects(call->modes);
  batch->pending_bytes = rs_objects.pending_bytes;
  for (int i = 0; i < batch->count; i++) batch->objects[i] = rs_take_object(RS_KEY(batch->before[i]));
  rs_unlock_objects(call->modes);
}

typedef struct {
  MPI_Request handle;
  rs_object *object;
  rs_counter_record *counter;
} rs_room_for_one;

RS_INLINE rs_batch rs_await_one(const rs_call *call, const MPI_Request *request, rs_room_for_one *room) {
  room->handle = request ? *request : MPI_REQUEST_NULL;
  call->now->handle = RS_KEY(room->handle);
  rs_batch batch = {1, &room->handle, request ? request : &room->handle, &room->counter, &room->object, 0};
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
  rs_batch batch = {count, call->thread->handles, requests, call->thread->completions, call->thread->objects, 0};
  rs_open_batch(call, &batch);
  return batch;
}

#pragma GCC visibility pop
