/* Finding and making cells, and what only some calls add to them. */
#include "counters/counters.h"

/* The last band takes all calls of about 4 s and more. */
enum { BANDS = 22 };

rs_entry rs_no_entry = {
    .what = UINT64_MAX, .stack = &rs_no_stack, .successor = &rs_no_entry, .completion = &rs_no_entry};
static uint32_t cells;

void rs_counters_prepare(rs_thread *thread) {
  for (size_t row = 0; row < RS_REPEATING; row++)
    for (size_t i = 0; i < RS_REPEAT_SLOTS; i++) thread->last[row][i] = &rs_no_entry;
  thread->silent = rs_allocate(sizeof *thread->silent);
  thread->discard = rs_allocate(sizeof *thread->discard);
  *thread->discard = rs_no_entry;
  thread->discard->counter = rs_allocate(sizeof *thread->discard->counter);
  thread->discard->span = UINT64_MAX;
}

static unsigned role_of(uint64_t what) { return (uint8_t)(what >> 32); }

static uint64_t key_of(uint64_t salt, uint64_t what, uint64_t where, uint64_t bytes) {
  uint64_t size_class = bytes <= 1 ? bytes : 65 - (uint64_t)__builtin_clzll(bytes - 1);
  return rs_mix(what ^ salt ^ size_class << 48, where);
}

/* `own_path` is that of the call in progress, and the path in `where` that of an earlier call or 0. */
static rs_entry *add_entry(rs_thread *thread, uint64_t key, rs_ref own_path, uint64_t what, uint64_t where,
                           uint64_t bytes) {
  /* It is never released, and a repeat reads fewer lines if it starts at one. */
  rs_word room = (rs_word)rs_allocate(sizeof(rs_entry) + RS_CACHE_LINE);
  rs_entry *entry = (rs_entry *)(room + -room % RS_CACHE_LINE);
  rs_lock();
  rs_counter_record *cell = entry->counter = RS_RECORD(counter, RS_KIND_COUNTER, &entry->ref);
  cell->role = role_of(what);
  cell->flags = (uint8_t)(what >> 40);
  cell->peer = (int32_t)what;
  cell->comm_class = (rs_ref)where;
  cell->path = where >> 32 ? where >> 32 : own_path;
  cell->via = cell->role >= RS_ROLE_RECEIVED_MESSAGE ? own_path : 0;
  cell->size = entry->size = bytes;
  rs_commit();
  cells++;
  rs_unlock();
  entry->what = what;
  entry->where = where;
  entry->stack = &rs_no_stack;
  entry->successor = entry;
  entry->thread = thread;
  entry->now = thread->record;
  entry->completion = &rs_no_entry;
  return *rs_map_place(&thread->entries, key) = entry;
}

/* Past the limit, a cell gives up its path and communicator, and past twice the limit its peer. */
static rs_entry *folded_entry(rs_thread *thread, rs_site *site, uint64_t what, uint64_t where, uint64_t bytes) {
  rs_flag(RS_FLAG_COUNTER_OVERFLOW);
  rs_ref own_path = rs_overflow_path(site->path);
  where = (uint64_t)rs_overflow_path(where >> 32) << 32;
  uint64_t salt = rs_mix(own_path, 0);
  rs_entry *entry = rs_map_get(&thread->entries, key_of(salt, what, where, bytes));
  if (!entry && cells >= 2 * rs_limit(RS_LIMIT_COUNTERS) && (int32_t)what >= 0) {
    rs_flag(RS_FLAG_PEER_OVERFLOW);
    what = (what & ~(uint64_t)UINT32_MAX) | (uint32_t)RS_PEER_OVERFLOW;
    entry = rs_map_get(&thread->entries, key_of(salt, what, where, bytes));
  }
  if (!entry) entry = add_entry(thread, key_of(salt, what, where, bytes), own_path, what, where, bytes);
  /* Sites share it, so none may take it for its own. */
  entry->what = UINT64_MAX;
  return entry;
}

static __attribute__((noinline)) rs_entry *new_entry(rs_thread *thread, rs_site *site, uint64_t what, uint64_t where,
                                                     uint64_t bytes) {
  /* A paused or excluded call counts nothing, but for the bytes of a receive that was posted before. */
  if (!site->path && !(where >> 32 && role_of(what) <= RS_ROLE_TRANSFER_PART)) {
    thread->discard->size = bytes;
    return thread->discard;
  }
  if (cells >= rs_limit(RS_LIMIT_COUNTERS)) return folded_entry(thread, site, what, where, bytes);
  rs_entry *entry = add_entry(thread, key_of(site->salt, what, where, bytes), site->path, what, where, bytes);
  entry->site = site;
  return entry;
}

static __attribute__((noinline)) void add_spread(rs_entry *entry, uint64_t bytes) {
  rs_lock();
  entry->spread = RS_RECORD(size_statistics, RS_KIND_SIZE_STATISTICS, NULL);
  entry->spread->counter = entry->ref;
  entry->spread->min_bytes = entry->spread->max_bytes = bytes;
  rs_commit();
  rs_unlock();
}

/* Count and bytes change in one store, so that a kill leaves them in step. */
RS_ALWAYS_INLINE void add_to_spread(rs_size_statistics_record *spread, uint64_t count, uint64_t bytes) {
  _Static_assert(offsetof(rs_size_statistics_record, bytes) == offsetof(rs_size_statistics_record, count) + 8,
                 "they are a pair");
  *(rs_pair *)&spread->count += (rs_pair){count, count * bytes};
  spread->sum_of_squares += (double)(int64_t)count * (double)(int64_t)bytes * (double)(int64_t)bytes;
  if (rs_unlikely(bytes < spread->min_bytes)) spread->min_bytes = bytes;
  if (rs_unlikely(bytes > spread->max_bytes)) spread->max_bytes = bytes;
}

/* Only calls of a cell's own size can be repeats, so that size follows the program's as it drifts. */
static __attribute__((noinline)) void change_size(rs_entry *entry, uint64_t bytes) {
  uint64_t usual = entry->counter->count - entry->spread->count;
  if (usual) add_to_spread(entry->spread, usual, entry->size);
  rs_publish();
  entry->counter->size = entry->size = bytes;
  entry->context = 0;
}

rs_entry *rs_find_entry(rs_thread *thread, rs_site *site, uint64_t what, uint64_t where, uint64_t bytes) {
  rs_entry *entry = rs_map_get(&thread->entries, key_of(site->salt, what, where, bytes));
  if (rs_unlikely(!entry)) entry = new_entry(thread, site, what, where, bytes);
  if (bytes == entry->size) return entry;
  if (rs_unlikely(!entry->spread)) add_spread(entry, bytes);
  if (bytes == entry->odd_bytes && entry->counter->count == entry->count_after_odd) change_size(entry, bytes);
  else add_to_spread(entry->spread, 1, bytes);
  entry->odd_bytes = bytes;
  entry->count_after_odd = entry->counter->count + 1;
  return entry;
}

static void add_to_band(rs_entry *entry, rs_ticks ticks) {
  unsigned octave = __builtin_clzll(rs_process->slow_ticks) - __builtin_clzll(ticks);
  if (!entry->bands) entry->bands = rs_allocate(BANDS * sizeof *entry->bands);
  rs_histogram_bin_record **band = &entry->bands[octave < BANDS ? octave : BANDS - 1];
  if (!*band) {
    rs_lock();
    *band = RS_RECORD(histogram_bin, RS_KIND_HISTOGRAM_BIN, NULL);
    (*band)->counter = entry->ref;
    rs_commit();
    rs_unlock();
  }
  (*band)->count++;
  (*band)->ticks += ticks;
}

void rs_note_unusual_time(rs_entry *entry, rs_ticks ticks) {
  rs_counter_record *cell = entry->counter;
  rs_ticks slow = rs_process->slow_ticks;
  if (ticks < cell->min_ticks || !cell->min_ticks) cell->min_ticks = ticks;
  if (ticks > cell->max_ticks) cell->max_ticks = ticks;
  if (slow && ticks >= slow) add_to_band(entry, ticks);
  rs_ticks end = cell->max_ticks < slow ? cell->max_ticks + 1 : slow;
  entry->least = cell->min_ticks;
  entry->span = end > entry->least ? end - entry->least : 0;
}

void rs_note_probed_wait(rs_thread *thread, rs_entry *entry) {
  if (!entry->waited && entry->ref) {
    rs_lock();
    entry->waited = RS_RECORD(waited, RS_KIND_WAITED, NULL);
    entry->waited->counter = entry->ref;
    rs_commit();
    rs_unlock();
  }
  if (entry->waited) entry->waited->count++, entry->waited->ticks += thread->probed_wait;
  thread->probed_wait = 0;
}

void rs_uncount_send(rs_thread *thread, rs_entry *entry, uint64_t bytes) {
  rs_counter_record *cell = entry->counter;
  if (!entry->site) return;
  if (entry->spread && (bytes != entry->size || cell->count == entry->spread->count))
    add_to_spread(entry->spread, -1, bytes);
  cell->count--;
  if (cell->role != RS_ROLE_SEND) return;
  /* The call itself still counts. */
  rs_entry *call = rs_find_entry(thread, entry->site, rs_what(RS_ROLE_CALL, 0, RS_PEER_NONE), cell->comm_class, 0);
  rs_ticks ticks = cell->ticks / (cell->count + 1);
  cell->ticks -= ticks;
  call->counter->count++;
  call->counter->ticks += ticks;
  rs_note_unusual_time(call, ticks);
}
