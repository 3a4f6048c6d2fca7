/* From a stack to a call path. */
#pragma once
#include "stacks/signature.h"
#include "stacks/walk.h"

#pragma GCC visibility push(hidden)

/* ---- frames.c ---- */

/* The hash of a stack whose frames all have places. It is the same on all ranks, and 0 for an empty stack. */
uint64_t rs_stack_hash(const rs_walked_frame *frames, unsigned depth);

typedef struct {
  /* The hash and the ref of the innermost frame that has a record, and how many frames inside it have none. */
  uint64_t hash;
  rs_ref frame;
  unsigned missing;
} rs_recorded_stack;
/* Records a stack from the outside in. Each new frame takes one of `allowance`; at 0 it stops. Needs the lock. */
rs_recorded_stack rs_record_stack(const rs_walked_frame *frames, unsigned depth, uint32_t *allowance);

/* ---- paths.c ---- */

/* Keeps the hash of a record, for the hashes of the records that refer to it. Both need the lock. */
void rs_note_hash(rs_ref ref, uint64_t hash);
uint64_t rs_hash_of(rs_ref ref);
/* The path for calls of a function from this stack, in the thread's open region. With NULL, it has no frames.
 * It is 0 for a new stack once the limit on paths has been reached. */
rs_ref rs_path_at(rs_thread *thread, unsigned id, const rs_walk *walk);
/* The path with the same function and region, but no frames. */
rs_ref rs_overflow_path(rs_ref path);

/* ---- stacks.c ---- */

/* Whether the stack of a new call shows that the wrapper which set this guard is no longer on it. */
bool rs_was_unwound(rs_word guard, const rs_caller *caller);
/* The path of a call whose stack `rs_recognise_stack` does not know. */
rs_ref rs_find_path(rs_thread *thread, unsigned id, const rs_caller *caller);
/* Sets up the stack caches of a new thread. */
void rs_stacks_prepare(rs_thread *thread);
/* Drops the shapes of a thread, since the one that takes its tables over will have another stack. */
void rs_stacks_thread_ends(rs_thread *thread);

#pragma GCC visibility pop
