/* Whole call paths at the price of a look-up.
 *
 * A new stack is unwound once. What is kept is where on the stack each return address lay, so that later calls from the
 * same address and stack pointer need only compare those words. Stacks that differ further out form a trie: the first
 * check that fails, and the value found there, lead to the next candidate. */
#include <errno.h>
#include <string.h>
#include <unwind.h>

#include "stacks/stacks.h"

enum { DEPTH = RS_LIMIT_FRAMES + RS_LIMIT_SPARE_FRAMES, MOST_HOPS = 4 * DEPTH };

#if defined(__x86_64__)
#define FRAME_POINTER_REGISTER 6
#elif defined(__aarch64__)
#define FRAME_POINTER_REGISTER 29
#endif

const rs_stack rs_no_stack;
/* What the check that fills up a pair looks at. */
static const rs_word always = 0;

/* The return address, the stack pointer and the frame pointer. */
typedef struct {
  rs_word address, stack, frame;
} registers;

typedef struct {
  /* The frame of the wrapper's caller is the first. */
  rs_word first_address, first_stack;
  int depth;
  registers frame[DEPTH + 1];
} unwound;

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *state) {
  unwound *stack = state;
  registers frame = {_Unwind_GetIP(context), _Unwind_GetCFA(context), 0};
  if (!frame.address) return _URC_END_OF_STACK;
  if (!stack->depth && frame.stack < stack->first_stack) return _URC_NO_REASON;
  if (!stack->depth && frame.address != stack->first_address) return _URC_END_OF_STACK;
#ifdef FRAME_POINTER_REGISTER
  frame.frame = _Unwind_GetGR(context, FRAME_POINTER_REGISTER);
#endif
  stack->frame[stack->depth++] = frame;
  return stack->depth > DEPTH ? _URC_END_OF_STACK : _URC_NO_REASON;
}

typedef struct {
  rs_word guard, inner_address;
  bool passed;
} guard_search;

static _Unwind_Reason_Code approach(struct _Unwind_Context *context, void *state) {
  guard_search *search = state;
  search->passed = _Unwind_GetCFA(context) >= search->guard;
  if (!search->passed) search->inner_address = _Unwind_GetIP(context);
  return search->passed ? _URC_END_OF_STACK : _URC_NO_REASON;
}

bool rs_was_unwound(rs_word guard) {
  /* The linker's names for the start of this file and the end of its code. */
  extern const char __ehdr_start[] __attribute__((visibility("hidden"))),
      __etext[] __attribute__((visibility("hidden")));
  guard_search search = {guard, 0, false};
  _Unwind_Backtrace(approach, &search);
  return search.passed && (search.inner_address < (rs_word)__ehdr_start || search.inner_address > (rs_word)__etext);
}

/* Whether a frame keeps a frame pointer, as one of variable size must: it then points at the caller's and its address.
 */
RS_READS_STACK static bool has_frame_pointer(const registers *frame) {
  const registers *outer = frame + 1;
  return frame->frame % 8 == 0 && frame->frame >= frame->stack && frame->frame + 16 <= outer->stack &&
         (((const rs_word *)frame->frame)[1] ^ outer->address) << 16 == 0;
}

/* Where a frame without a frame pointer has pushed its caller's, among the registers below its return address. */
RS_READS_STACK static const rs_word *find_pushed(const registers *frame) {
  const rs_word *top = (const rs_word *)frame[1].stack - 1;
  for (const rs_word *slot = top - 1; slot >= top - 6 && (rs_word)slot >= frame->stack; slot--)
    if (*slot == frame[1].frame) return slot;
  return NULL;
}

/* Lists the checks that prove a stack, and cuts it short at a frame for which there are none. Gives their number. */
RS_READS_STACK static int list_checks(unwound *stack, const rs_word *frame_pointer, rs_check *checks) {
  int count = 0, depth = 1;
  for (; depth < stack->depth && depth < DEPTH; depth++) {
    const registers *frame = &stack->frame[depth - 1];
    const rs_word *return_address = (const rs_word *)frame[1].stack - 1;
    if (has_frame_pointer(frame)) {
      /* Else a frame of another size could have left its return address here. */
      if (!frame_pointer || *frame_pointer != frame->frame) break;
      checks[count++] = (rs_check){frame_pointer, frame->frame};
      frame_pointer = (const rs_word *)frame->frame;
      return_address = frame_pointer + 1;
    } else if (frame[1].stack <= frame->stack || *return_address != frame[1].address) {
      break;
    } else if (frame[1].frame != frame->frame) {
      frame_pointer = find_pushed(frame);
    }
    checks[count++] = (rs_check){return_address, *return_address};
  }
  stack->depth = depth;
  return count;
}

/* The depth without the frames that lead to `main`, or to a thread's first function. */
static int own_depth(const unwound *stack) {
  int depth = stack->depth;
  if (depth < 3 || depth > DEPTH || !rs_is_libc(stack->frame[depth - 2].address)) return depth;
  for (depth -= 2; depth > 1 && rs_is_libc(stack->frame[depth - 1].address);) depth--;
  return depth;
}

static size_t bytes_of(uint32_t further_checks) { return sizeof(rs_stack) + (further_checks + 1) * sizeof(rs_check); }

static rs_stack *learn(rs_thread *thread, unsigned id, const rs_caller *caller) {
  rs_word address = caller->address, stack_pointer = caller->stack;
  bool python = rs_is_python(address);
  rs_check checks[2 * DEPTH];
  unwound stack = {address, stack_pointer, 0, {{address, stack_pointer, 0}}};
  if (!python) _Unwind_Backtrace(visit, &stack);
  int own = own_depth(&stack);
  /* What calls `main` is not worth checking. A thread's first function may have another caller in a later thread. */
  stack.depth = own + (own < stack.depth && rs_is_libc(stack.frame[stack.depth - 1].address));
  int count = list_checks(&stack, caller->frame, checks);
  if (stack.depth > own) stack.depth = own;
  while (count == 0 || count % 2) checks[count++] = (rs_check){&always, always};

  rs_stack *known = rs_allocate(bytes_of(count - 2));
  rs_signature proof = {address, stack_pointer, {checks[0], checks[1]}, count > 2 ? known->further : NULL};
  *known = (rs_stack){proof, id, count - 2, .region = thread->region};
  memcpy(known->further, checks + 2, (count - 2) * sizeof *checks);
  while (stack.depth--) known->frame = rs_native_frame(known->frame, stack.frame[stack.depth].address);
  if (!python) known->site = rs_site_at(thread, id, known->frame);
  return known;
}

static void release(rs_stack *known) {
  if (known) rs_release(known, bytes_of(known->further_checks));
}

static uint64_t first_key(const rs_thread *thread, unsigned id, const rs_caller *caller) {
  return rs_mix(caller->address ^ (rs_word)id << 52, caller->stack + thread->region * RS_GOLDEN);
}

void rs_stacks_prepare(rs_thread *thread) {
  for (size_t i = 0; i < 1 << RS_STACK_CACHE_BITS; i++) thread->recent[i] = &rs_no_stack;
  thread->stack = &rs_no_stack;
}

static void forget_all(rs_thread *thread) {
  rs_stacks_prepare(thread);
  /* Cached counters refer to the signatures that are released here. */
  rs_forget_repeats();
  for (uint32_t at = 0; thread->stacks.slots && at <= thread->stacks.mask; at++)
    release(thread->stacks.slots[at].value);
  rs_map_clear(&thread->stacks);
  thread->unloads = rs_unloads;
}

static __attribute__((noinline)) rs_stack *add_stack(rs_thread *thread, unsigned id, const rs_caller *caller,
                                                     uint64_t key, bool tangled) {
  int saved = errno;
  thread->learned = true;
  /* Frames of variable size give one path many stacks, so these are bounded apart from paths. */
  if (tangled || thread->stacks.used >= 2 * RS_LIMIT_PATHS) {
    forget_all(thread);
    key = first_key(thread, id, caller);
  }
  rs_stack *known = learn(thread, id, caller);
  *rs_map_place(&thread->stacks, key) = known;
  errno = saved;
  return known;
}

RS_READS_STACK rs_site *rs_find_site(rs_thread *thread, unsigned id, const rs_caller *caller) {
  if (rs_unlikely(thread->unloads != __atomic_load_n(&rs_unloads, __ATOMIC_ACQUIRE))) forget_all(thread);
  uint64_t key = first_key(thread, id, caller);
  const rs_stack *known;
  for (int hops = 0;; hops++) {
    known = rs_map_get(&thread->stacks, key);
    if (rs_unlikely(!known || hops == MOST_HOPS || !rs_starts_alike(known, thread, id, *caller))) {
      known = add_stack(thread, id, caller, key, known != NULL);
      break;
    }
    const rs_check *failed = rs_first_difference(&known->signature);
    if (!failed) break;
    key = rs_mix(key + (rs_word)failed->slot, *failed->slot);
  }
  thread->stack = known->site ? known : &rs_no_stack;
  if (!known->site) return rs_site_at(thread, id, rs_python_frame(thread, known->frame));
  thread->recent[rs_stack_index(caller->address, caller->stack)] = known;
  return known->site;
}
