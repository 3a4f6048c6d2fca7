/* Counting the requests that a Wait or Test call has completed. */
#pragma once
#include "requests.h"
#include "trace.h"

#pragma GCC visibility push(hidden)

/* The entry for a plain send or receive that ends as the last one from the same entry did; else NULL. */
RS_ALWAYS_INLINE rs_entry *rs_repeated_completion(const rs_call *call, const rs_object *object,
                                                  const MPI_Status *status) {
  if (rs_unlikely(object->flags != RS_REQUEST_ACTIVE)) return NULL;
  if (call->modes & RS_MODE_LOCKS && __atomic_load_n(&rs_objects.cancels_claimed, __ATOMIC_ACQUIRE)) return NULL;
  rs_entry *entry = __atomic_load_n(&((rs_entry *)object->link)->completion, __ATOMIC_ACQUIRE);
  uint64_t bytes = object->kind == RS_OBJECT_SEND ? object->bytes : rs_arrived(call, status);
  if (rs_unlikely(entry->site != call->site) || rs_unlikely(entry->size != bytes)) return NULL;
  if (!entry) __builtin_unreachable();
  return entry;
}

/* Completes requests from the front of the line for as long as each is a repeat, and gives how many those were. */
RS_ALWAYS_INLINE int rs_complete_in_line(const rs_call *call, const rs_batch *batch, int done,
                                         const MPI_Status *statuses, rs_ticks share) {
  if (rs_unlikely(rs_objects.filed_sharers)) return 0;
  rs_object *first = rs_objects.front, *object = first, *last = NULL;
  rs_cell_record *cell = NULL;
  uint64_t ended_bytes = 0;
  int k = 0, run_start = 0;
  for (; k < done && rs_likely(object->handle == RS_KEY(batch->before[k])); k++, last = object, object = object->next) {
    rs_entry *entry = rs_repeated_completion(call, object, &statuses[k]);
    if (rs_unlikely(!entry)) break;
    if (call->modes & RS_MODE_TRACE) rs_trace_completion(call, entry, object, &statuses[k]);
    /* A run in one cell is added at once, since each addition would have to wait for the last. */
    if (k && entry->cell != cell) rs_add_to_cell(cell, k - run_start, (k - run_start) * share), run_start = k;
    cell = entry->cell;
    if (done > 1) batch->cells[k] = cell;
    ended_bytes += object->bytes;
    object->kind = RS_OBJECT_FREE;
    object->flags = 0;
  }
  if (rs_unlikely(!k)) return 0;
  rs_add_to_cell(cell, k - run_start, (k - run_start) * share);
  rs_objects.pending_bytes -= ended_bytes;
  rs_objects.front = object;
  rs_vacate(first, last);
  return k;
}

/* Counts `done` requests: those at `indices`, or else the first. Statuses are in that order. */
RS_ALWAYS_INLINE void rs_complete(const rs_call *call, const rs_batch *batch, int done, const int *indices,
                                  const MPI_Status *statuses) {
  bool claimed = call->modes & RS_MODE_LOCKS;
  if (!done && !claimed) return;
  if (rs_unlikely(done > batch->count)) done = 0;
  rs_ticks ticks = call->left - call->entered, guess = done > 1 ? ticks / done : ticks;
  int repeats = claimed || indices ? 0 : rs_complete_in_line(call, batch, done, statuses, guess);
  if (rs_unlikely(repeats < done) || claimed)
    rs_complete_rest(RS_COPY(*call), RS_COPY(*batch), done, indices, statuses, repeats);
  else if (done > 1) batch->cells[0]->ticks += ticks - done * guess;
}

RS_ALWAYS_INLINE uint64_t rs_pending_bytes(const rs_call *call, const rs_batch *batch) {
  return call->modes & RS_MODE_LOCKS ? batch->pending_bytes : rs_objects.pending_bytes;
}

#pragma GCC visibility pop
