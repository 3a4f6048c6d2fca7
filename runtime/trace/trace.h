/* What the parts of the trace writer share. The format is described in src/record/layout/trace.ts. */
#pragma once
#include "counters/counters.h"
#include "handles/objects.h"

#pragma GCC visibility push(hidden)

/* Starts tracing if that was asked for. Clocks are compared only if all ranks have answered the roll call. */
void rs_trace_start(bool all_have_probe);

/* One call, message or request to count. */
typedef struct {
  rs_counter_key key;
  /* `other` is what a transfer moved in the other direction. */
  uint64_t bytes, other;
  /* Only the trace needs these: the tag, the serial of the request or 0, and the id of the communicator. */
  int tag;
  uint32_t serial;
  uint64_t comm;
} rs_item;

/* Writes an item that has just been added to `counter`. A call's own item comes before those of its messages. */
void rs_write_item(rs_thread *thread, rs_cached_counter *counter, rs_ticks entered, rs_ticks left, const rs_item *item);
RS_ALWAYS_INLINE void rs_trace_item(rs_thread *thread, rs_cached_counter *counter, rs_ticks entered, rs_ticks left,
                                    const rs_item *item) {
  rs_write_item(thread, counter, entered, left, RS_COPY(*item));
}
/* Writes a receive that Start, Startall or Isendrecv posted, which has no counter of its own. */
void rs_trace_post(rs_thread *thread, rs_item receive);
void rs_trace_region(rs_thread *thread, rs_ref region, rs_ticks ticks, bool entering);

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
