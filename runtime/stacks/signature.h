/* Stack signatures: how a wrapper recognises a stack that it has seen before, without unwinding it. */
#pragma once
#include "threads/threads.h"

#pragma GCC visibility push(hidden)

enum { RS_LANE_CALL, RS_LANE_SENT, RS_LANE_RECEIVED, RS_LANES };
/* A thread's grip on one call path. */
typedef struct rs_site {
  /* The cached counters that were used last, or NULL. */
  struct rs_entry *recent[RS_LANES];
  /* 0 at the site of calls that are paused or excluded. */
  rs_ref path;
  uint64_t salt;
} rs_site;

typedef struct {
  const rs_word *slot;
  rs_word value;
} rs_check;

/* Shows that the stack is as it once was: the same return address and stack pointer, and all checks hold. */
typedef struct {
  rs_word address, stack;
  /* The first two checks, and the others in pairs that end at a check with no slot; NULL if there are none. */
  rs_check first[2];
  const rs_check *further;
} rs_signature;

/* One known shape of the stack. */
typedef struct rs_stack {
  rs_signature signature;
  /* The function's id; its site, unless that depends on Python's frames too; and the site's region. */
  uint32_t id, further_checks;
  rs_ref region, frame;
  rs_site *site;
  rs_check further[];
} rs_stack;

#define RS_READS_STACK __attribute__((no_sanitize("address")))

RS_ALWAYS_INLINE unsigned rs_stack_index(rs_word address, rs_word stack) {
  return (address + stack) % (1 << RS_STACK_CACHE_BITS);
}

RS_ALWAYS_INLINE RS_READS_STACK bool rs_fails(const rs_check *check) {
  return rs_unlikely(*check->slot != check->value);
}

/* The first check that fails, or NULL. Going outwards and stopping there reads only inside live frames. */
RS_ALWAYS_INLINE RS_READS_STACK const rs_check *rs_first_difference(const rs_signature *proof) {
  const rs_check *check = proof->first;
  if (rs_fails(check)) return check;
  if (rs_fails(check + 1)) return check + 1;
  if (rs_likely(!(check = proof->further))) return NULL;
  do {
    if (rs_fails(check)) return check;
    if (rs_fails(check + 1)) return check + 1;
  } while ((check += 2)->slot);
  return NULL;
}

RS_ALWAYS_INLINE bool rs_starts_at(const rs_signature *proof, rs_caller caller) {
  return rs_likely(proof->address == caller.address) && rs_likely(proof->stack == caller.stack);
}

RS_ALWAYS_INLINE bool rs_starts_alike(const rs_stack *known, const rs_thread *thread, unsigned id, rs_caller caller) {
  return rs_starts_at(&known->signature, caller) && rs_likely(known->id == id) &&
         rs_likely(known->region == thread->region);
}

#pragma GCC visibility pop
