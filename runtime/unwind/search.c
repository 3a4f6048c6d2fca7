/* Finds a frame's caller where the rules do not lead to it. Only samples need this, in three cases: assembly kernels
 * such as OpenBLAS's have missing or wrong call frame information; code made by a JIT compiler has none; and the kernel
 * does not give the frame pointer of a blocked thread.
 *
 * The search takes the first word up the stack that is a return address and from which the rules lead on to the root.
 * That word may be left over from a call that has returned. Say `main` called `setup`, which called `read_input`, and
 * now calls `kernel`, whose frame covers those old ones without overwriting them. The search then finds the chain
 * `setup`, `main`. The call instruction in `main` names `kernel` as its target, so the chain is taken from there. */
#include <string.h>

#include "unwind/unwind.h"

#ifdef __x86_64__

enum { MOST_WORDS = 8192, MOST_CANDIDATES = 96, MOST_CHECKED_FRAMES = 64, MOST_STALE_FRAMES = 6 };

/* Whether a call instruction ends at this address. `target` is where a direct call goes, and else 0. */
static bool follows_call(rs_word address, rs_word *target) {
  uint8_t bytes[7], *end = bytes + sizeof bytes;
  *target = 0;
  if (!rs_copy_safely(bytes, address - sizeof bytes, sizeof bytes)) return false;
  if (end[-5] == 0xe8) {
    int32_t distance;
    memcpy(&distance, end - 4, sizeof distance);
    *target = address + distance;
    return true;
  }
  /* An indirect call is 0xff and then a byte with 2 in its middle three bits. */
  for (int length = 2; length <= 7; length++)
    if (end[-length] == 0xff && (end[1 - length] & 0x38) == 0x10) return true;
  return false;
}

/* Whether the rules lead from `candidate` to the root, or to a frame that only lacks its frame pointer. If a frame on
 * the way calls `function`, `candidate` moves there. */
static bool leads_to_root(rs_cursor *candidate, rs_word function, rs_copied_page *stack) {
  rs_cursor cursor = *candidate;
  rs_rule rule;
  rs_word target;
  for (int depth = 0; depth < MOST_CHECKED_FRAMES; depth++) {
    if (!rs_find_rule(cursor.address, true, &rule)) return false;
    if (function && depth < MOST_STALE_FRAMES && follows_call(cursor.address, &target) && target == function) {
      *candidate = cursor;
      function = 0;
    }
    if (rule.flags & RS_RULE_ROOT) return true;
    if (rule.flags & RS_RULE_BASE_IS_FRAME && !cursor.frame_slot && !cursor.frame) return true;
    if (!rs_step(&cursor, &rule, rs_read_safely, stack)) return false;
  }
  return true;
}

/* OpenBLAS's kernels save the stack pointer, move it below a buffer, and align it to 1 KiB or more. Their rules still
 * say that it points at the return address, which is never so aligned. The buffer is full of old return addresses. */
bool rs_has_moved_stack(const rs_cursor *cursor, const rs_rule *rule) {
  enum { ALIGNMENT = 1024, MOST_BUFFER_BYTES = 256 << 10 };
  bool has_frame = rule->flags & RS_RULE_KNOWN && (rule->flags & RS_RULE_BASE_IS_FRAME || rule->stack_at != 8);
  return !has_frame && cursor->stack % ALIGNMENT == 0 && cursor->saved_stack - cursor->stack < MOST_BUFFER_BYTES;
}

bool rs_search_caller(rs_cursor *cursor, const rs_rule *rule, rs_copied_page *stack) {
  rs_word function = rule->function ? cursor->address - ((uint32_t)rule->place - rule->function) : 0;
  rs_word start = rs_has_moved_stack(cursor, rule) ? cursor->saved_stack : cursor->stack;
  rs_word slot = start & -sizeof(rs_word), word, target;
  rs_code code;
  for (int words = 0, candidates = 0; words < MOST_WORDS && candidates < MOST_CANDIDATES;
       words++, slot += sizeof word) {
    if (!rs_read_safely(stack, slot, &word)) return false;
    if (word < RS_COPIED_PAGE_BYTES || word >> 48 || !rs_find_code(word - 1, &code)) continue;
    candidates++;
    /* A function that uses the frame pointer has pushed its caller's just below the return address. */
    rs_word frame_slot = rule->flags & RS_RULE_BASE_IS_FRAME ? slot - sizeof word : 0;
    rs_cursor candidate = {.address = word, .stack = slot + sizeof word, .frame_slot = frame_slot};
    if (!follows_call(word, &target) || !leads_to_root(&candidate, function, stack)) continue;
    *cursor = candidate;
    return true;
  }
  return false;
}

#else

bool rs_has_moved_stack(const rs_cursor *cursor, const rs_rule *rule) {
  (void)cursor, (void)rule;
  return false;
}

bool rs_search_caller(rs_cursor *cursor, const rs_rule *rule, rs_copied_page *stack) {
  (void)cursor, (void)rule, (void)stack;
  return false;
}

#endif
