/* What the parts of the trace writer share. The format is described in src/record/layout/trace.ts. */
#pragma once
#include "call.h"

#pragma GCC visibility push(hidden)

enum { RS_TRACE_CHANGE_BITS = 3, RS_TRACE_MORE = 0x8000 };

/* What the reader remembers of a cell. */
struct rs_trace_memo {
  /* The thread's, so that a repeat has them at hand. */
  struct rs_trace_writer *writer;
  rs_trace_block_record *block;
  uint64_t comm, bytes, other;
  uint32_t head, tag, tag_step, serial_step;
  /* `sized` is false where bytes are those of a buffer and not of data. */
  bool call, poll, sized, transfer, has_request;
};

struct rs_trace_writer {
  rs_trace_block_record *block;
  /* Items may be written while the block has fewer units than this. It is 0 while a run of polls is open. */
  uint32_t room;
  uint32_t shift, serial, cells;
  /* The end of the last event, in ticks shifted by `shift`. */
  uint64_t time;
};

RS_ALWAYS_INLINE uint32_t rs_trace_ordinal(const struct rs_trace_memo *memo) {
  return memo->head >> RS_TRACE_CHANGE_BITS;
}

/* ---- Repeats: additions of the entry's own size. `serial` is 0 for no request. ---- */

__attribute__((cold)) void rs_trace_repeat_slowly(rs_entry *entry, rs_ticks left, uint64_t comm, int tag,
                                                  uint32_t serial);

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

/* False if the open run of polls has no slot for this cell. */
RS_ALWAYS_INLINE bool rs_extend_polls(rs_trace_block_record *block, const struct rs_trace_memo *memo, rs_ticks entered,
                                      rs_ticks left) {
  for (uint32_t slot = 0; slot < block->poll_cells; slot++) {
    if (block->poll_ordinal[slot] != rs_trace_ordinal(memo)) continue;
    block->polls_left = left;
    block->poll_count[slot]++;
    block->poll_ticks[slot] += rs_likely(left > entered) ? left - entered : 0;
    return true;
  }
  return false;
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

/* ---- trace-file.c ---- */

extern rs_trace_state_record *rs_trace_state;
/* A new thread's block, or NULL if tracing has stopped. */
rs_trace_block_record *rs_trace_block(const rs_thread *thread);
/* Copies a full block to the host's trace file and empties it. If that fails, tracing stops and the block stays. */
bool rs_trace_spill(rs_trace_block_record *block);
/* Ends tracing in this process, for an RS_STOP_ reason. */
void rs_trace_stop(uint32_t reason);

/* ---- trace-clock.c ---- */

/* Collective over the private world. Without one it does nothing. */
void rs_trace_compare_clocks(void);

#pragma GCC visibility pop
