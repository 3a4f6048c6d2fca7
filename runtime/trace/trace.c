/* Turns each addition to a counter into an item of the thread's trace: the counter's ordinal, and what has changed. */
#include "trace/trace.h"

#define NO_REQUEST 0
/* Space for a run of polls, a counter, its communicator and an addition to it, with every number at its longest. */
enum { LONGEST_NUMBER = 5, RESERVE = LONGEST_NUMBER * (3 * RS_TRACE_POLL_COUNTERS + 20) };
enum { BLOCK_UNITS = (RS_TRACE_BLOCK_BYTES - offsetof(rs_trace_block_record, units)) / sizeof(uint16_t) };

enum { CHANGE_BITS = 3, MORE = 0x8000 };

/* What the reader of the trace remembers of a counter, so that an item need only say what has changed. */
typedef struct rs_traced_counter {
  uint64_t comm, bytes, other;
  /* `head` is the counter's ordinal, shifted by CHANGE_BITS. */
  uint32_t head, tag, tag_step, serial_step;
  /* `sized` is false where bytes are those of a buffer and not of data. */
  bool call, poll, sized, transfer, has_request;
} memo;

typedef struct rs_trace_writer {
  rs_trace_block_record *block;
  /* Items may be written while the block has fewer 16-bit units than this. It is 0 while a run of polls is open. */
  uint32_t capacity;
  uint32_t shift, serial, counters;
  /* The end of the last event, in ticks shifted by `shift`. */
  uint64_t time;
} writer;

RS_ALWAYS_INLINE uint16_t *put(uint16_t *at, uint64_t number) {
  for (; rs_unlikely(number >= MORE); number >>= 15) *at++ = number | MORE;
  *at++ = number;
  return at;
}

RS_ALWAYS_INLINE uint64_t zigzag(int64_t number) { return (uint64_t)number << 1 ^ (uint64_t)(number >> 63); }

/* The cycle clocks of two cores may differ a little, but time in a trace never goes back. */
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

/* The thread's writer, with space for the longest items; NULL once tracing has stopped. */
static writer *writer_with_space(rs_thread *thread) {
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
  w->capacity = BLOCK_UNITS - RESERVE;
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
  writer *w = writer_with_space(thread);
  if (w) end_polls(w);
  return w;
}

static memo *introduce(writer *w, rs_cached_counter *counter) {
  unsigned role = counter->record->role;
  memo *m = rs_allocate(sizeof *m);
  counter->traced = m;
  m->head = ++w->counters << CHANGE_BITS;
  m->call = role < RS_ROLE_SENT_MESSAGE;
  m->poll = role == RS_ROLE_EMPTY_POLL;
  m->transfer = role == RS_ROLE_TRANSFER || role == RS_ROLE_TRANSFER_PART;
  m->sized = m->transfer || role == RS_ROLE_SEND || role == RS_ROLE_RECEIVE || role == RS_ROLE_SENT_MESSAGE ||
             role == RS_ROLE_RECEIVED_MESSAGE;
  commit(w, put(put(next_unit(w), RS_ITEM_COUNTER), counter->ref));
  return m;
}

/* False if the open run of polls has no slot for this counter. */
RS_ALWAYS_INLINE bool extend_polls(rs_trace_block_record *block, const memo *m, rs_ticks entered, rs_ticks left) {
  for (uint32_t slot = 0; slot < block->poll_counters; slot++) {
    if (block->poll_ordinal[slot] != m->head >> CHANGE_BITS) continue;
    block->polls_left = left;
    block->poll_count[slot]++;
    block->poll_ticks[slot] += rs_likely(left > entered) ? left - entered : 0;
    return true;
  }
  return false;
}

static void add_poll_counter(writer *w, const memo *m, rs_ticks entered, rs_ticks left) {
  rs_trace_block_record *block = w->block;
  if (block->poll_counters == RS_TRACE_POLL_COUNTERS) end_polls(w);
  uint32_t slot = block->poll_counters;
  if (!slot) block->polls_entered = block->polls_left = entered;
  block->poll_ordinal[slot] = m->head >> CHANGE_BITS;
  block->poll_count[slot] = block->poll_ticks[slot] = 0;
  rs_publish();
  block->poll_counters++;
  w->capacity = 0;
  extend_polls(block, m, entered, left);
}

RS_ALWAYS_INLINE void put_item(writer *w, memo *m, rs_ticks entered, rs_ticks left, const rs_item *item) {
  bool has_request = item->serial;
  uint32_t step = has_request ? item->serial - w->serial : 0;
  uint32_t tag_step = item->tag - m->tag;
  uint32_t changes = (m->sized && (item->bytes != m->bytes || item->other != m->other) ? RS_CHANGE_BYTES : 0) |
                     (tag_step != m->tag_step ? RS_CHANGE_TAG : 0) |
                     (step != m->serial_step || has_request != m->has_request ? RS_CHANGE_REQUEST : 0);
  uint16_t *at = put(next_unit(w), m->head | changes);
  if (m->call) at = put_time(w, put_time(w, at, entered), left);
  if (changes & RS_CHANGE_BYTES) {
    at = put(at, zigzag(item->bytes - m->bytes));
    if (m->transfer) at = put(at, zigzag(item->other - m->other));
  }
  if (changes & RS_CHANGE_TAG) at = put(at, zigzag((int32_t)(m->tag_step = tag_step)));
  if (changes & RS_CHANGE_REQUEST) at = put(at, has_request ? zigzag((int32_t)step) + 1 : NO_REQUEST);
  commit(w, at);
  m->bytes = item->bytes;
  m->other = item->other;
  m->tag = item->tag;
  m->serial_step = step;
  m->has_request = has_request;
  if (has_request) w->serial = item->serial;
}

static __attribute__((noinline)) void write_slowly(rs_thread *thread, rs_cached_counter *counter, rs_ticks entered,
                                                   rs_ticks left, const rs_item *item) {
  /* Calls that are paused or excluded go to a counter outside the file. */
  writer *w = counter->ref ? writer_with_space(thread) : NULL;
  if (!w) return;
  memo *m = counter->traced ? counter->traced : introduce(w, counter);
  if (m->poll) return add_poll_counter(w, m, entered, left);
  end_polls(w);
  if (m->comm != item->comm)
    commit(w, put_comm(put(put(next_unit(w), RS_ITEM_COMMUNICATOR), m->head >> CHANGE_BITS), m->comm = item->comm));
  put_item(w, m, entered, left, item);
}

void rs_write_item(rs_thread *thread, rs_cached_counter *counter, rs_ticks entered, rs_ticks left,
                   const rs_item *item) {
  writer *w = thread->trace;
  memo *m = counter->traced;
  if (rs_likely(m) && m->poll) {
    if (rs_likely(extend_polls(w->block, m, entered, left))) return;
  } else if (rs_likely(m && m->comm == item->comm && w->block->used < w->capacity)) {
    return put_item(w, m, entered, left, item);
  }
  write_slowly(thread, counter, entered, left, item);
}

void rs_trace_post(rs_thread *thread, rs_item receive) {
  writer *w = writer_for_item(thread);
  if (!w) return;
  uint16_t *at = put(put(next_unit(w), RS_ITEM_POST), receive.serial);
  commit(w, put_comm(put(put(at, zigzag(receive.key.peer)), zigzag(receive.tag)), receive.comm));
}

void rs_trace_region(rs_thread *thread, rs_ref region, rs_ticks ticks, bool entering) {
  writer *w = region ? writer_for_item(thread) : NULL;
  if (!w) return;
  uint16_t *at = put(next_unit(w), entering ? RS_ITEM_ENTER_REGION : RS_ITEM_LEAVE_REGION);
  commit(w, put(put_time(w, at, ticks), region));
}
