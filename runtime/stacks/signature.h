/* Stack signatures: how a wrapper recognises a stack that it has seen before, without unwinding it.
 *
 * Unwinding depends only on the return address, the stack pointer and the words that it reads. Where those words lay is
 * the stack's shape, and a hash of the shape and the words is its signature. Say `main` calls `solve`, which calls
 * `exchange`, which calls MPI_Send with the stack pointer 0x7f08:
 *
 *     address   word                          offset in the shape
 *     0x7f90    0x1111, a place in main       17 words
 *     0x7f40    0x2222, a place in solve       7 words
 *     0x7f00    0x3333, a place in exchange   (the return address of the call itself)
 *
 * The next call from 0x3333 with that stack pointer hashes the words at 7 and 17, and looks the hash up. If it is
 * there, the words are those of a stack that has been unwound, and so is the path. A call from another line of `solve`
 * has the same shape and another signature, and costs no more. Where the frames differ in size, the words are not
 * return addresses at all, and the hash is not found. A frame of variable size adds its saved frame pointer to the
 * shape. */
#pragma once
#include "threads/threads.h"

#pragma GCC visibility push(hidden)

typedef struct rs_shape {
  /* The return address and the stack pointer of the call. */
  rs_word address, stack;
  /* A hash of all that the shape holds. */
  uint64_t hash;
  /* The next older shape with this address and stack pointer. */
  struct rs_shape *next;
  /* An even number, and at least 2. */
  uint16_t count;
  /* The stack goes on in Python's frames, so its signature alone does not decide the path. */
  bool python;
  /* In words from the stack pointer. */
  int32_t offsets[];
} rs_shape;

#define RS_READS_STACK __attribute__((no_sanitize("address")))

RS_ALWAYS_INLINE unsigned rs_shape_index(rs_caller caller) {
  return (caller.address + caller.stack) % (1 << RS_SHAPE_CACHE_BITS);
}

/* The signature of the thread's stack, were it of this shape. It also covers the function's id and the open region.
 * Even and odd words are hashed apart, so that the processor can work on two at once. */
RS_ALWAYS_INLINE RS_READS_STACK uint64_t rs_signature(const rs_shape *shape, const rs_thread *thread, unsigned id) {
  const rs_word *stack = (const rs_word *)shape->stack;
  const int32_t *offset = shape->offsets, *end = offset + shape->count;
  uint64_t even = shape->hash + id * RS_OTHER_FACTOR, odd = thread->region * RS_GOLDEN;
  do {
    even = (even + stack[offset[0]]) * RS_GOLDEN;
    odd = (odd + stack[offset[1]]) * RS_OTHER_FACTOR;
  } while ((offset += 2) < end);
  return rs_key_for(even + odd);
}

/* The path of a call whose stack is known and has the shape that was last seen at its place; else 0. */
RS_ALWAYS_INLINE rs_ref rs_recognise_stack(const rs_thread *thread, unsigned id, rs_caller caller) {
  const rs_shape *shape = thread->recent[rs_shape_index(caller)];
  if (rs_unlikely(shape->address != caller.address) || rs_unlikely(shape->stack != caller.stack)) return 0;
  void **path = rs_map_search(&thread->paths, rs_signature(shape, thread, id));
  if (rs_unlikely(!path)) return 0;
  if (!(rs_ref)(rs_word)*path) __builtin_unreachable();
  return (rs_word)*path;
}

#pragma GCC visibility pop
