/* Stack signatures: how a wrapper recognises a stack that it has seen before, without unwinding it.
 *
 * Unwinding depends only on the return address, the stack pointer and the words that it reads. So a stack whose words
 * are unchanged would unwind to the same path. Say `main` calls `solve`, which calls `exchange`, which calls MPI_Send:
 *
 *     address   word                         signature
 *     0x7f90    return address in main       check 2: the word at 0x7f90 is 0x1111
 *     0x7f40    return address in solve      check 1: the word at 0x7f40 is 0x2222
 *     0x7f00    return address in exchange   address 0x3333, stack 0x7f08
 *
 * The next call from 0x3333 with that stack pointer makes the two checks. If `output` has called `exchange` this time,
 * check 1 fails, and check 2, whose word may now lie in no frame, is not made. A frame of variable size adds a check of
 * its saved frame pointer. */
#pragma once
#include "threads/threads.h"

#pragma GCC visibility push(hidden)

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
  /* The function's id; its path, or 0 if that depends on Python's frames too; and the path's region. */
  uint32_t id, further_checks;
  rs_ref region, path;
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
RS_ALWAYS_INLINE RS_READS_STACK const rs_check *rs_first_difference(const rs_signature *signature) {
  const rs_check *check = signature->first;
  if (rs_fails(check)) return check;
  if (rs_fails(check + 1)) return check + 1;
  if (rs_likely(!(check = signature->further))) return NULL;
  do {
    if (rs_fails(check)) return check;
    if (rs_fails(check + 1)) return check + 1;
  } while ((check += 2)->slot);
  return NULL;
}

RS_ALWAYS_INLINE bool rs_starts_at(const rs_signature *signature, rs_caller caller) {
  return rs_likely(signature->address == caller.address) && rs_likely(signature->stack == caller.stack);
}

RS_ALWAYS_INLINE bool rs_starts_alike(const rs_stack *known, const rs_thread *thread, unsigned id, rs_caller caller) {
  return rs_starts_at(&known->signature, caller) && rs_likely(known->id == id) &&
         rs_likely(known->region == thread->region);
}

#pragma GCC visibility pop
