/* A thread's cached counters. */
#pragma once
#include "stacks/stacks.h"

#pragma GCC visibility push(hidden)

typedef struct rs_entry rs_entry;

/* One call, message or request to count. */
typedef struct {
  unsigned role, flags;
  int32_t peer;
  rs_ref comm_class;
  /* `other` is what a transfer moved in the other direction. */
  uint64_t bytes, other;
  /* For the trace alone. */
  int tag;
  uint64_t comm, serial;
} rs_item;

/* The arguments that decide the cell of a call, as the program gave them. */
typedef struct {
  rs_handle comm, type;
  int peer, count;
} rs_arguments;

/* A thread's grip on one cell. */
struct rs_entry {
  /* A call in this context, from this stack and with these arguments is a repeat: it counts here with no look-up. */
  uint64_t context;
  rs_signature signature;
  rs_arguments arguments;
  /* Its place in `thread->last`, and the entry that came after it there, last time. */
  rs_entry **slot, *successor;
  /* The thread's record, and what it says from `path` on during such a call. */
  rs_pair whereabouts;
  rs_thread_record *now;
  rs_counter_record *counter;
  /* Calls of at least `least` ticks and less than `least + span` need only be added up. */
  rs_ticks least, span;
  /* The cell's size; its role, flags and peer; and its path and group. */
  uint64_t size, what, where;
  rs_thread *thread;
  rs_site *site;
  /* The entry that took the last completion of a request that started here. */
  rs_entry *completion;
  /* What else a repeat needs: the object of its request, the source that a receive expects, or a transfer's other
   * bytes and its communicator. */
  union {
    rs_object_record request;
    int source;
    struct {
      uint64_t other;
      rs_communicator_record *communicator;
    };
  };
  uint64_t comm_id;
  rs_size_statistics_record *spread;
  /* The last size that was not the cell's own, and the cell's count once that had been added. */
  uint64_t odd_bytes, count_after_odd;
  rs_waited_record *waited;
  rs_histogram_bin_record **bands;
  rs_ref ref;
  /* Where `proof` is from. */
  const rs_stack *stack;
  /* The second is the same while the last addition was a repeat, and else NULL. */
  struct rs_trace_memo *traced, *steady;
};

extern rs_entry rs_no_entry;
rs_entry *rs_find_entry(rs_thread *thread, rs_site *site, uint64_t what, uint64_t where, uint64_t bytes);
void rs_note_unusual_time(rs_entry *entry, rs_ticks ticks);
void rs_note_probed_wait(rs_thread *thread, rs_entry *entry);
/* Takes back the message of a send that was cancelled. */
void rs_uncount_send(rs_thread *thread, rs_entry *entry, uint64_t bytes);
/* Sets up the counter caches of a new thread. */
void rs_counters_prepare(rs_thread *thread);

RS_ALWAYS_INLINE uint64_t rs_what(unsigned role, unsigned flags, int32_t peer) {
  return (uint32_t)peer | (uint64_t)role << 32 | (uint64_t)flags << 40;
}

#pragma GCC visibility pop
