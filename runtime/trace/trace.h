/* What the parts of the trace writer share. The format is described in src/record/layout/trace.ts. */
#pragma once
#include "counters/counters.h"
#include "handles/objects.h"

#pragma GCC visibility push(hidden)

/* Starts tracing if that was asked for. Clocks are compared only if all ranks have answered the roll call. */
void rs_trace_start(bool all_present);
/* After each addition to a cell, the call's own first. The call ran from `thread->record->entered` to `left`. */
void rs_trace_tally(rs_thread *thread, rs_entry *entry, rs_ticks left, const rs_item *item);
/* A receive that was posted without a cell of its own, by Start, Startall or Isendrecv; after the call's tally. */
void rs_trace_post(rs_thread *thread, const rs_object *receive);
void rs_trace_region(rs_thread *thread, rs_ref region, rs_ticks ticks, bool entering);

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

/* False if the open run of polls has no slot for this cell. */
RS_ALWAYS_INLINE bool rs_extend_polls(rs_trace_block_record *block, const struct rs_trace_memo *memo, rs_ticks entered,
                                      rs_ticks left) {
  for (uint32_t slot = 0; slot < block->poll_counters; slot++) {
    if (block->poll_ordinal[slot] != rs_trace_ordinal(memo)) continue;
    block->polls_left = left;
    block->poll_count[slot]++;
    block->poll_ticks[slot] += rs_likely(left > entered) ? left - entered : 0;
    return true;
  }
  return false;
}

/* ---- file.c ---- */

extern rs_trace_state_record *rs_trace_state;
/* A new thread's block, or NULL if tracing has stopped. */
rs_trace_block_record *rs_trace_block(const rs_thread *thread);
/* Copies a full block to the host's trace file and empties it. If that fails, tracing stops and the block stays. */
bool rs_trace_spill(rs_trace_block_record *block);
/* Ends tracing in this process, for an RS_STOP_ reason. */
void rs_trace_stop(uint32_t reason);

/* ---- clock.c ---- */

/* Collective over the world. It compares the clocks now, and arranges for that to be done again in Finalize. */
void rs_trace_compare_clocks(void);

#pragma GCC visibility pop
