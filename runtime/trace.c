/* Turns each addition to a cell into an item of the thread's trace: the cell's ordinal, and what has changed. */
#include "trace.h"

#define NO_REQUEST 0
/* Room for a run of polls, a cell, its communicator and an addition to it, with every number at its longest. */
enum { LONGEST_NUMBER = 5, RESERVE = LONGEST_NUMBER * (3 * RS_TRACE_POLL_CELLS + 20) };
enum { BLOCK_UNITS = (RS_TRACE_BLOCK_BYTES - offsetof(rs_trace_block_record, units)) / sizeof(uint16_t) };

/* What the reader remembers of a cell. */
typedef struct {
  uint64_t comm, bytes, other;
  /* The cell's `other` as it last was. */
  uint64_t other_total;
  uint32_t head, tag, tag_step, step;
  /* `sized` is false where bytes are those of a buffer and not of data. */
  bool call, poll, sized, transfer;
} memo;

typedef struct {
  rs_trace_block_record *block;
  /* Items may be written while the block has fewer units than this. It is 0 while a run of polls is open. */
  uint32_t room;
  uint32_t shift, serial, cells;
  rs_ticks origin;
  /* The end of the last event, in the block's units of time. */
  uint64_t time;
} writer;

RS_ALWAYS_INLINE uint16_t *put(uint16_t *at, uint64_t number) {
  for (; rs_unlikely(number >= 0x8000); number >>= 15) *at++ = number | 0x8000;
  *at++ = number;
  return at;
}

RS_ALWAYS_INLINE uint64_t fold_sign(int64_t number) { return (uint64_t)number << 1 ^ (uint64_t)(number >> 63); }

/* The counters of two cores may differ a little, but time in a trace never goes back. */
RS_ALWAYS_INLINE uint16_t *put_time(writer *w, uint16_t *at, rs_ticks ticks) {
  int64_t step = ((int64_t)(ticks - w->origin) >> w->shift) - (int64_t)w->time;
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
    *w = (writer){.block = block, .shift = rs_trace_state->shift, .origin = rs_process->origin_ticks};
  }
  return w->block->used < BLOCK_UNITS - RESERVE || rs_trace_spill(w->block) ? w : NULL;
}

static void end_polls(writer *w) {
  rs_trace_block_record *block = w->block;
  w->room = BLOCK_UNITS - RESERVE;
  if (!block->poll_cells) return;
  uint16_t *at = put_time(w, put(next_unit(w), RS_ITEM_POLLS), block->polls_entered);
  at = put(put_time(w, at, block->polls_left), block->poll_cells);
  for (uint32_t slot = 0; slot < block->poll_cells; slot++) {
    at = put(put(at, block->poll_ordinal[slot]), block->poll_count[slot]);
    at = put(at, block->poll_ticks[slot] >> w->shift);
  }
  commit(w, at);
  block->poll_cells = 0;
}

static writer *writer_for_item(rs_thread *thread) {
  writer *w = writer_with_room(thread);
  if (w) end_polls(w);
  return w;
}

static memo *introduce(writer *w, rs_entry *entry) {
  unsigned role = entry->cell->role;
  memo *m = rs_allocate(sizeof *m);
  entry->traced = (rs_word)m;
  entry->ordinal = ++w->cells;
  m->head = entry->ordinal << 3;
  m->call = role < RS_ROLE_SENT_MESSAGE;
  m->poll = role == RS_ROLE_EMPTY_POLL;
  m->transfer = role == RS_ROLE_TRANSFER || role == RS_ROLE_TRANSFER_PART;
  m->sized = m->transfer || role == RS_ROLE_SEND || role == RS_ROLE_RECEIVE || role == RS_ROLE_SENT_MESSAGE ||
             role == RS_ROLE_RECEIVED_MESSAGE;
  commit(w, put(put(next_unit(w), RS_ITEM_CELL), entry->ref));
  return m;
}

/* False if the open run has no slot for this cell. */
RS_ALWAYS_INLINE bool extend_polls(rs_trace_block_record *block, uint32_t ordinal, rs_ticks entered, rs_ticks left) {
  for (uint32_t slot = 0; slot < block->poll_cells; slot++) {
    if (block->poll_ordinal[slot] != ordinal) continue;
    block->polls_left = left;
    block->poll_count[slot]++;
    block->poll_ticks[slot] += rs_likely(left > entered) ? left - entered : 0;
    return true;
  }
  return false;
}

static void add_poll_cell(writer *w, uint32_t ordinal, rs_ticks entered, rs_ticks left) {
  rs_trace_block_record *block = w->block;
  if (block->poll_cells == RS_TRACE_POLL_CELLS) end_polls(w);
  uint32_t slot = block->poll_cells;
  if (!slot) block->polls_entered = block->polls_left = entered;
  block->poll_ordinal[slot] = ordinal;
  block->poll_count[slot] = block->poll_ticks[slot] = 0;
  rs_publish();
  block->poll_cells++;
  w->room = 0;
  extend_polls(block, ordinal, entered, left);
}

RS_ALWAYS_INLINE void put_tally(writer *w, memo *m, const rs_entry *entry, rs_ticks entered, rs_ticks left,
                                uint64_t bytes, uint32_t tag, uint32_t serial) {
  uint64_t other = 0;
  uint32_t step = NO_REQUEST;
  if (!m->sized) bytes = 0;
  if (m->transfer) {
    other = entry->cell->other - m->other_total;
    m->other_total += other;
  }
  if (serial) {
    step = fold_sign((int32_t)(serial - w->serial)) + 1;
    w->serial = serial;
  }
  uint32_t tag_step = tag - m->tag;
  m->tag = tag;
  uint32_t changes = (bytes != m->bytes || other != m->other ? RS_CHANGE_BYTES : 0) |
                     (tag_step != m->tag_step ? RS_CHANGE_TAG : 0) | (step != m->step ? RS_CHANGE_REQUEST : 0);
  uint16_t *at = put(next_unit(w), m->head | changes);
  if (m->call) at = put_time(w, put_time(w, at, entered), left);
  if (changes & RS_CHANGE_BYTES) {
    at = put(at, fold_sign(bytes - m->bytes));
    if (m->transfer) at = put(at, fold_sign(other - m->other));
    m->bytes = bytes;
    m->other = other;
  }
  if (changes & RS_CHANGE_TAG) at = put(at, fold_sign((int32_t)(m->tag_step = tag_step)));
  if (changes & RS_CHANGE_REQUEST) at = put(at, m->step = step);
  commit(w, at);
}

static __attribute__((noinline)) void tally_slowly(rs_thread *thread, rs_entry *entry, rs_ticks left, uint64_t bytes,
                                                   int tag, uint64_t comm, uint64_t serial) {
  /* Calls that are paused or excluded go to an entry with no cell in the file. */
  writer *w = entry->ref ? writer_with_room(thread) : NULL;
  if (!w) return;
  memo *m = entry->traced ? (memo *)entry->traced : introduce(w, entry);
  if (m->poll) {
    add_poll_cell(w, entry->ordinal, thread->record->entered, left);
    return;
  }
  end_polls(w);
  if (m->comm != comm) commit(w, put_comm(put(put(next_unit(w), RS_ITEM_COMMUNICATOR), entry->ordinal), comm));
  m->comm = comm;
  put_tally(w, m, entry, thread->record->entered, left, bytes, tag, serial);
}

void rs_trace_tally(rs_thread *thread, rs_entry *entry, rs_ticks left, uint64_t bytes, int tag, uint64_t comm,
                    uint64_t serial) {
  writer *w = thread->trace;
  memo *m = (memo *)entry->traced;
  rs_ticks entered = thread->record->entered;
  if (rs_likely(m) && m->poll) {
    if (rs_likely(extend_polls(w->block, entry->ordinal, entered, left))) return;
  } else if (rs_likely(m && m->comm == comm && w->block->used < w->room)) {
    put_tally(w, m, entry, entered, left, bytes, tag, serial);
    return;
  }
  tally_slowly(thread, entry, left, bytes, tag, comm, serial);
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
