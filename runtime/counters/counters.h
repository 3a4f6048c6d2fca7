/* Finding the counter for a call, message or request.
 *
 * Each thread has a hash map from what identifies a counter to a cached counter, which points at the record in the
 * host's file. The look-up has no branch that depends on the size, the peer or the communicator, since a mispredicted
 * branch costs more than the whole look-up. */
#pragma once
#include "stacks/stacks.h"

#pragma GCC visibility push(hidden)

/* These fields and the size class identify a counter. They are as in its record; `via` is 0 or a path. */
typedef struct {
  rs_ref path, via, comm_class;
  int32_t peer;
  unsigned role, flags;
} rs_counter_key;

/* What a thread keeps in its own memory about one of its counters. It is never released. */
typedef struct rs_cached_counter {
  rs_counter_record *record;
  /* The record's size, for as long as all that was counted had that size. From then on it is RS_MIXED_SIZES, and each
   * size is added to `sizes`. */
  uint64_t size;
  rs_size_statistics_record *sizes;
  /* A call of at least `least` and less than `least + span` ticks changes no minimum, maximum or histogram bin. */
  rs_ticks least, span;
  /* The trace writer's state for this counter, or NULL. */
  struct rs_traced_counter *traced;
  rs_waited_record *waited;
  rs_histogram_bin_record **bins;
  /* 0 if the record is not in the file. */
  rs_ref ref;
} rs_cached_counter;
#define RS_MIXED_SIZES UINT64_MAX

/* Sets up the map of a new thread. */
void rs_counters_prepare(rs_thread *thread);
/* Makes a counter that is not in the map. Past the limit on counters it gives one with less detail, and for a call that
 * is paused or excluded (whose path is 0) one that nobody reads. */
__attribute__((cold)) rs_cached_counter *rs_make_counter(rs_thread *thread, const rs_counter_key *key, uint64_t bytes);
__attribute__((cold)) void rs_start_size_statistics(rs_cached_counter *counter, uint64_t bytes);
/* Updates the minimum, the maximum and the histogram for a call outside `least` and `span`. */
void rs_note_unusual_time(rs_cached_counter *counter, rs_ticks ticks);
/* Moves the thread's `probed_wait` to the counter of the call that waited. */
void rs_note_probed_wait(rs_thread *thread, rs_cached_counter *counter);
/* Takes back the message of a send that was cancelled. The call that started it still counts. */
void rs_uncount_send(rs_thread *thread, rs_counter_key key, uint64_t bytes);

/* A number below 64 that is the same for two sizes exactly when they round up to the same power of two. */
RS_ALWAYS_INLINE uint64_t rs_size_class(uint64_t bytes) {
  uint64_t odd = 2 * bytes - 1;
#ifdef __x86_64__
  /* The compiler would use bsr, which is slow on AMD. Old processors run this as bsr, whose result serves as well. */
  __asm__("lzcnt %0, %0" : "+r"(odd) : : "cc");
  return odd;
#else
  return __builtin_clzll(odd);
#endif
}

/* This hash stands in for the key in the map. The factors are arbitrary odd numbers. */
RS_ALWAYS_INLINE uint64_t rs_counter_hash(rs_counter_key key, uint64_t bytes) {
  uint64_t kind = ((uint64_t)key.path << 24) + (key.flags << 16) + (key.role << 12) + rs_size_class(bytes);
  return rs_key_for(kind * RS_GOLDEN + (uint32_t)key.peer * RS_OTHER_FACTOR + key.comm_class * 0xe7037ed1a0b428dbull +
                    key.via * 0xa0761d6478bd642full);
}

RS_ALWAYS_INLINE rs_cached_counter *rs_find_counter(rs_thread *thread, rs_counter_key key, uint64_t bytes) {
  void **place = rs_map_search(&thread->counters, rs_counter_hash(key, bytes));
  return rs_likely(place) ? *place : rs_make_counter(thread, RS_COPY(key), bytes);
}

/* `count` is 1 or -1. Count and bytes change in one store, so that a kill leaves them in step. */
RS_ALWAYS_INLINE void rs_add_size(rs_size_statistics_record *sizes, int64_t count, int64_t bytes) {
  _Static_assert(offsetof(rs_size_statistics_record, bytes) == offsetof(rs_size_statistics_record, count) + 8,
                 "a pair");
  *(rs_pair *)&sizes->count += (rs_pair){count, count * bytes};
  sizes->sum_of_squares += (double)count * bytes * bytes;
  if (rs_unlikely((uint64_t)bytes < sizes->min_bytes)) sizes->min_bytes = bytes;
  if (rs_unlikely((uint64_t)bytes > sizes->max_bytes)) sizes->max_bytes = bytes;
}

/* Notes the size of something that is about to be added to the counter. */
RS_ALWAYS_INLINE void rs_note_size(rs_cached_counter *counter, uint64_t bytes) {
  if (rs_likely(counter->size == bytes)) return;
  if (rs_unlikely(!counter->sizes)) rs_start_size_statistics(counter, bytes);
  rs_add_size(counter->sizes, 1, bytes);
}

#pragma GCC visibility pop
