/* Turns each addition to a cell into an item of the thread's trace: the cell's ordinal, and what has changed. */
#include "trace/trace.h"

#define NO_REQUEST 0
/* Room for a run of polls, a cell, its communicator and an addition to it, with every number at its longest. */
enum { LONGEST_NUMBER = 5, RESERVE = LONGEST_NUMBER * (3 * RS_TRACE_POLL_COUNTERS + 20) };
enum { BLOCK_UNITS = (RS_TRACE_BLOCK_BYTES - offsetof(rs_trace_block_record, units)) / sizeof(uint16_t) };

typedef struct rs_trace_memo memo;
typedef struct rs_trace_writer writer;

RS_ALWAYS_INLINE uint16_t *put(uint16_t *at, uint64_t number) {
  for (; rs_unlikely(number >= RS_TRACE_MORE); number >>= 15) *at++ = number | RS_TRACE_MORE;
  *at++ = number;
  return at;
}

RS_ALWAYS_INLINE uint64_t fold_sign(int64_t number) { return (uint64_t)number << 1 ^ (uint64_t)(number >> 63); }

/* The counters of two cores may differ a little, but time in a trace never goes back. */
RS_ALWAYS_INLINE uint16_t *put_time(writer *w, uint16_t *at, rs_ticks ticks) {
  int64_t step = (ticks >> w->shift) - w->time;
  if (rs_unlikely(step < 0)) step = 0;
  w->time += step;
  return put(at, step);
}

static uint16_t *put_comm(uint16_t *at, uint64_t comm) { return put(put(at, (uint32_t)comm), comm >> 32); }

RS_ALWAYS_INLINE uint16_t *next_unit(const writer *w) { return w->block->units + w->block->used; }

RS_ALWAYS_INLINE void commit(const writer *w, const uint16_t *at) {
  rs_publish();
  w->block->used = at - w->block->units;
}

/* The thread's writer, with room for the longest items; NULL once tracing has stopped. */
static writer *writer_with_room(rs_thread *thread) {
  writer *w = thread->trace;
  if (!w) {
    rs_trace_block_record *block = rs_trace_block(thread);
    if (!block) return NULL;
    w = thread->trace = rs_allocate(sizeof *w);
    *w = (writer){
        .block = block, .shift = rs_trace_state->shift, .time = rs_process->origin_ticks >> rs_trace_state->shift};
  }
  return w->block->used < BLOCK_UNITS - RESERVE || rs_trace_spill(w->block) ? w : NULL;
}

static void end_polls(writer *w) {
  rs_trace_block_record *block = w->block;
  w->room = BLOCK_UNITS - RESERVE;
  if (!block->poll_counters) return;
  uint16_t *at = put_time(w, put(next_unit(w), RS_ITEM_POLLS), block->polls_entered);
  at = put(put_time(w, at, block->polls_left), block->poll_counters);
  for (uint32_t slot = 0; slot < block->poll_counters; slot++) {
    at = put(put(at, block->poll_ordinal[slot]), block->poll_count[slot]);
    at = put(at, block->poll_ticks[slot] >> w->shift);
  }
  commit(w, at);
  block->poll_counters = 0;
}

static writer *writer_for_item(rs_thread *thread) {
  writer *w = writer_with_room(thread);
  if (w) end_polls(w);
  return w;
}

static memo *introduce(writer *w, rs_entry *entry) {
  unsigned role = entry->counter->role;
  memo *m = rs_allocate(sizeof *m);
  entry->traced = m;
  m->writer = w;
  m->block = w->block;
  m->head = ++w->cells << RS_TRACE_CHANGE_BITS;
  m->call = role < RS_ROLE_SENT_MESSAGE;
  m->poll = role == RS_ROLE_EMPTY_POLL;
  m->transfer = role == RS_ROLE_TRANSFER || role == RS_ROLE_TRANSFER_PART;
  m->sized = m->transfer || role == RS_ROLE_SEND || role == RS_ROLE_RECEIVE || role == RS_ROLE_SENT_MESSAGE ||
             role == RS_ROLE_RECEIVED_MESSAGE;
  commit(w, put(put(next_unit(w), RS_ITEM_COUNTER), entry->ref));
  return m;
}

static void add_poll_cell(writer *w, const memo *m, rs_ticks entered, rs_ticks left) {
  rs_trace_block_record *block = w->block;
  if (block->poll_counters == RS_TRACE_POLL_COUNTERS) end_polls(w);
  uint32_t slot = block->poll_counters;
  if (!slot) block->polls_entered = block->polls_left = entered;
  block->poll_ordinal[slot] = rs_trace_ordinal(m);
  block->poll_count[slot] = block->poll_ticks[slot] = 0;
  rs_publish();
  block->poll_counters++;
  w->room = 0;
  rs_extend_polls(block, m, entered, left);
}

RS_ALWAYS_INLINE void put_tally(writer *w, memo *m, rs_ticks entered, rs_ticks left, const rs_item *item) {
  bool has_request = item->serial;
  uint32_t step = has_request ? item->serial - w->serial : 0;
  uint32_t tag_step = item->tag - m->tag;
  uint32_t changes = (m->sized && (item->bytes != m->bytes || item->other != m->other) ? RS_CHANGE_BYTES : 0) |
                     (tag_step != m->tag_step ? RS_CHANGE_TAG : 0) |
                     (step != m->serial_step || has_request != m->has_request ? RS_CHANGE_REQUEST : 0);
  uint16_t *at = put(next_unit(w), m->head | changes);
  if (m->call) at = put_time(w, put_time(w, at, entered), left);
  if (changes & RS_CHANGE_BYTES) {
    at = put(at, fold_sign(item->bytes - m->bytes));
    if (m->transfer) at = put(at, fold_sign(item->other - m->other));
  }
  if (changes & RS_CHANGE_TAG) at = put(at, fold_sign((int32_t)(m->tag_step = tag_step)));
  if (changes & RS_CHANGE_REQUEST) at = put(at, has_request ? fold_sign((int32_t)step) + 1 : NO_REQUEST);
  commit(w, at);
  m->bytes = item->bytes;
  m->other = item->other;
  m->tag = item->tag;
  m->serial_step = step;
  m->has_request = has_request;
  if (has_request) w->serial = item->serial;
}

static __attribute__((noinline)) void tally_slowly(rs_thread *thread, rs_entry *entry, rs_ticks left,
                                                   const rs_item *item) {
  /* Calls that are paused or excluded go to an entry with no cell in the file. */
  writer *w = entry->ref ? writer_with_room(thread) : NULL;
  if (!w) return;
  memo *m = entry->traced ? entry->traced : introduce(w, entry);
  if (m->poll) return add_poll_cell(w, m, thread->record->entered, left);
  end_polls(w);
  if (m->comm != item->comm)
    commit(w, put_comm(put(put(next_unit(w), RS_ITEM_COMMUNICATOR), rs_trace_ordinal(m)), m->comm = item->comm));
  put_tally(w, m, thread->record->entered, left, item);
}

void rs_trace_tally(rs_thread *thread, rs_entry *entry, rs_ticks left, const rs_item *item) {
  writer *w = thread->trace;
  memo *m = entry->traced;
  rs_ticks entered = thread->record->entered;
  entry->steady = NULL;
  if (rs_likely(m) && m->poll) {
    if (rs_likely(rs_extend_polls(w->block, m, entered, left))) return;
  } else if (rs_likely(m && m->comm == item->comm && w->block->used < w->room)) {
    return put_tally(w, m, entered, left, item);
  }
  tally_slowly(thread, entry, left, item);
}

void rs_trace_repeat_slowly(rs_entry *entry, rs_ticks left, uint64_t comm, int tag, uint32_t serial) {
  uint64_t other = entry->counter->role == RS_ROLE_TRANSFER ? entry->other : 0;
  rs_trace_tally(entry->thread, entry, left, &(rs_item){.bytes = entry->size, other, tag, comm, serial});
  if (entry->traced && entry->traced->head < RS_TRACE_MORE) entry->steady = entry->traced;
}

void rs_trace_post(rs_thread *thread, const rs_object *request) {
  writer *w = request->path ? writer_for_item(thread) : NULL;
  if (!w) return;
  uint16_t *at = put(put(next_unit(w), RS_ITEM_POST), request->serial);
  commit(w, put_comm(put(put(at, fold_sign(request->peer)), fold_sign(request->tag)), request->communicator));
}

void rs_trace_region(rs_thread *thread, rs_ref region, rs_ticks ticks, bool entering) {
  writer *w = region ? writer_for_item(thread) : NULL;
  if (!w) return;
  uint16_t *at = put(next_unit(w), entering ? RS_ITEM_ENTER_REGION : RS_ITEM_LEAVE_REGION);
  commit(w, put(put_time(w, at, ticks), region));
}
