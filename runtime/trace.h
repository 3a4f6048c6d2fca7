/* What the parts of the trace writer share. The format is described in src/record/layout/trace.ts. */
#pragma once
#include "runtime.h"

#pragma GCC visibility push(hidden)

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
