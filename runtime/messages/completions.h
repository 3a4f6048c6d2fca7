/* Counting the requests that a Wait or Test call has completed. */
#pragma once
#include "messages/requests.h"

#pragma GCC visibility push(hidden)

/* False unless nothing has changed since the entry's last addition, and the times fit in one unit each. */
RS_ALWAYS_INLINE bool rs_trace_unchanged(const rs_call *call, const rs_entry *entry, bool timed, uint32_t tag,
                                         uint32_t serial) {
  struct rs_trace_memo *memo = entry->steady;
  if (rs_unlikely(!memo) || rs_unlikely(tag - memo->tag != memo->tag_step)) return false;
  struct rs_trace_writer *writer = memo->writer;
  rs_trace_block_record *block = memo->block;
  uint32_t used = block->used;
  if (rs_unlikely(serial && serial - writer->serial != memo->serial_step) || rs_unlikely(used >= writer->room))
    return false;
  uint16_t *at = block->units + used;
  if (timed) {
    uint64_t from = call->entered >> writer->shift, to = call->left >> writer->shift;
    uint64_t gap = from - writer->time, took = to - from;
    if (rs_unlikely((gap | took) >= RS_TRACE_MORE)) return false;
    writer->time = to;
    at[1] = gap;
    at[2] = took;
  }
  at[0] = memo->head;
  memo->tag = tag;
  if (serial) writer->serial = serial;
  rs_publish();
  block->used = used + (timed ? 3 : 1);
  return true;
}

RS_ALWAYS_INLINE void rs_trace_repeat(const rs_call *call, bool empty_poll, int tag, uint32_t serial) {
  rs_entry *entry = call->repeated;
  bool written = empty_poll
                     ? entry->traced && rs_extend_polls(entry->traced->block, entry->traced, call->entered, call->left)
                     : rs_trace_unchanged(call, entry, true, tag, serial);
  if (rs_unlikely(!written)) rs_trace_repeat_slowly(entry, call->left, entry->comm_id, tag, serial);
}

RS_ALWAYS_INLINE void rs_trace_completion(const rs_call *call, rs_entry *entry, const rs_object *object,
                                          const MPI_Status *status) {
  int tag = object->kind == RS_OBJECT_SEND ? object->tag : status->MPI_TAG;
  if (rs_unlikely(!entry->steady || entry->steady->comm != object->communicator ||
                  !rs_trace_unchanged(call, entry, false, tag, object->serial)))
    rs_trace_repeat_slowly(entry, call->left, object->communicator, tag, object->serial);
}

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
  rs_counter_record *cell = NULL;
  uint64_t ended_bytes = 0;
  int k = 0, run_start = 0;
  for (; k < done && rs_likely(object->handle == RS_KEY(batch->before[k])); k++, last = object, object = object->next) {
    rs_entry *entry = rs_repeated_completion(call, object, &statuses[k]);
    if (rs_unlikely(!entry)) break;
    if (call->modes & RS_MODE_TRACE) rs_trace_completion(call, entry, object, &statuses[k]);
    /* A run in one cell is added at once, since each addition would have to wait for the last. */
    if (k && entry->counter != cell) rs_add_to_cell(cell, k - run_start, (k - run_start) * share), run_start = k;
    cell = entry->counter;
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
