/* Making counters, and the records that only some of them need. */
#include "counters/counters.h"

/* The last bin takes all calls of about 4 s and more. */
enum { BINS = 22 };

static uint32_t counters_made;

/* Everything is added to this one as usual, but it lies outside the file. */
static rs_cached_counter *new_discarding_counter(void) {
  rs_cached_counter *counter = rs_allocate(sizeof *counter);
  *counter = (rs_cached_counter){rs_allocate(sizeof *counter->record), RS_MIXED_SIZES,
                                 rs_allocate(sizeof *counter->sizes), .span = UINT64_MAX};
  return counter;
}

void rs_counters_prepare(rs_thread *thread) {
  thread->counters = rs_sparse_map();
  thread->discard = new_discarding_counter();
}

static rs_cached_counter *new_counter(rs_counter_key key, uint64_t bytes) {
  /* The size of a Wait or Test call is only a hint of what was pending, and is kept as the top of its size class. */
  if (key.role == RS_ROLE_CALL && bytes > 1) bytes = 2ull << (63 - __builtin_clzll(bytes - 1));
  rs_cached_counter *counter = rs_allocate(sizeof *counter);
  rs_lock();
  rs_counter_record *record = counter->record = RS_RECORD(counter, RS_KIND_COUNTER, &counter->ref);
  record->role = key.role;
  record->flags = key.flags;
  record->peer = key.peer;
  record->comm_class = key.comm_class;
  record->path = key.path;
  record->via = key.via;
  record->size = counter->size = bytes;
  rs_commit();
  counters_made++;
  rs_unlock();
  return counter;
}

/* A call that is paused or excluded counts nothing, except for the bytes of a receive that was posted before. */
static bool is_discarded(rs_counter_key key) { return !key.path || (key.role > RS_ROLE_TRANSFER_PART && !key.via); }

/* Past the limit, a counter gives up its stack and communicator, and past twice the limit its peer too. */
static rs_counter_key overflow_key(rs_thread *thread, rs_counter_key key, uint64_t bytes) {
  rs_flag(RS_FLAG_COUNTER_OVERFLOW);
  key = (rs_counter_key){rs_overflow_path(key.path), rs_overflow_path(key.via), 0, key.peer, key.role, key.flags};
  if (key.peer >= 0 && counters_made >= 2 * rs_limit(RS_LIMIT_COUNTERS) &&
      !rs_map_get(&thread->counters, rs_counter_hash(key, bytes))) {
    rs_flag(RS_FLAG_PEER_OVERFLOW);
    key.peer = RS_PEER_OVERFLOW;
  }
  return key;
}

rs_cached_counter *rs_make_counter(rs_thread *thread, const rs_counter_key *wanted, uint64_t bytes) {
  if (is_discarded(*wanted)) return thread->discard;
  rs_counter_key key = counters_made < rs_limit(RS_LIMIT_COUNTERS) ? *wanted : overflow_key(thread, *wanted, bytes);
  void **place = rs_map_place(&thread->counters, rs_counter_hash(key, bytes));
  if (*place) return *place;
  rs_ticks began = rs_begin_learning(thread);
  *place = new_counter(key, bytes);
  rs_end_learning(thread, began);
  return *place;
}

void rs_start_size_statistics(rs_cached_counter *counter, uint64_t bytes) {
  rs_lock();
  counter->sizes = RS_RECORD(size_statistics, RS_KIND_SIZE_STATISTICS, NULL);
  counter->sizes->counter = counter->ref;
  counter->sizes->min_bytes = counter->sizes->max_bytes = bytes;
  rs_commit();
  rs_unlock();
  counter->size = RS_MIXED_SIZES;
}

static void add_to_histogram(rs_cached_counter *counter, rs_ticks ticks) {
  unsigned octave = __builtin_clzll(rs_process->slow_ticks) - __builtin_clzll(ticks);
  if (!counter->bins) counter->bins = rs_allocate(BINS * sizeof *counter->bins);
  rs_histogram_bin_record **bin = &counter->bins[octave < BINS ? octave : BINS - 1];
  if (!*bin) {
    rs_lock();
    *bin = RS_RECORD(histogram_bin, RS_KIND_HISTOGRAM_BIN, NULL);
    (*bin)->counter = counter->ref;
    rs_commit();
    rs_unlock();
  }
  (*bin)->count++;
  (*bin)->ticks += ticks;
}

void rs_note_unusual_time(rs_cached_counter *counter, rs_ticks ticks) {
  rs_counter_record *record = counter->record;
  rs_ticks slow = rs_process->slow_ticks;
  if (!counter->ref) return;
  if (ticks < record->min_ticks || !record->min_ticks) record->min_ticks = ticks;
  if (ticks > record->max_ticks) record->max_ticks = ticks;
  if (slow && ticks >= slow) add_to_histogram(counter, ticks);
  rs_ticks end = record->max_ticks < slow ? record->max_ticks + 1 : slow;
  counter->least = record->min_ticks;
  counter->span = end > counter->least ? end - counter->least : 0;
}

void rs_note_probed_wait(rs_thread *thread, rs_cached_counter *counter) {
  if (!counter->waited && counter->ref) {
    rs_lock();
    counter->waited = RS_RECORD(waited, RS_KIND_WAITED, NULL);
    counter->waited->counter = counter->ref;
    rs_commit();
    rs_unlock();
  }
  if (counter->waited) counter->waited->count++, counter->waited->ticks += thread->probed_wait;
  thread->probed_wait = 0;
}

void rs_uncount_send(rs_thread *thread, rs_counter_key key, uint64_t bytes) {
  rs_cached_counter *sent = rs_map_get(&thread->counters, rs_counter_hash(key, bytes));
  if (!sent || !sent->record->count) return;
  rs_counter_record *record = sent->record;
  if (sent->sizes && (bytes != record->size || record->count == sent->sizes->count))
    rs_add_size(sent->sizes, -1, bytes);
  rs_ticks ticks = record->ticks / record->count--;
  if (key.role != RS_ROLE_SEND) return;
  key.role = RS_ROLE_CALL;
  key.peer = RS_PEER_NONE;
  rs_cached_counter *call = rs_find_counter(thread, key, 0);
  record->ticks -= ticks;
  call->record->count++;
  call->record->ticks += ticks;
  rs_note_unusual_time(call, ticks);
}
