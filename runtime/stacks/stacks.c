/* Finds the path of an MPI call whose stack the wrapper has not recognised at once.
 *
 * A new stack is unwound, and the words that the unwinder read become its signature. Signatures that start at the same
 * call instruction and stack pointer form a trie. Say `reduce` makes the call, and `solve` and `output` both call
 * `reduce`. The first signature is that from `solve`. A call from `output` fails it at the slot of the return address
 * of `reduce`; that slot and the value found in it are the key under which the second signature is kept.
 *
 * A stack that is deep in the trie, or beyond the limit on signatures, is unwound at each call. */
#include <errno.h>
#include <string.h>

#include "base/symbols.h"
#include "stacks/stacks.h"

enum { MOST_TRIE_DEPTH = 8, MOST_SIGNATURES = 32768, MOST_CHECKS = 1024, MOST_PYTHON_STACKS = 16384 };

const rs_stack rs_no_stack;
/* What the check that fills up a pair looks at. */
static const rs_word always = 0;

/* What a thread needs to unwind. It is not on the stack, which may be the small one of a user-level thread. */
typedef struct rs_unwinder {
  /* From a signature and the thread's Python frames to their path. */
  rs_map python_paths;
  /* Stacks that found the signatures full. After enough of them all signatures are dropped, since they may be stale. */
  uint32_t turned_away;
  unsigned check_count;
  rs_walk walk;
  rs_check checks[MOST_CHECKS + 2];
} rs_unwinder;

static rs_unwinder *unwinder_of(rs_thread *thread) {
  return thread->python ? thread->python : (thread->python = rs_allocate(sizeof(rs_unwinder)));
}

static rs_cursor cursor_at(const rs_caller *caller) {
  return (rs_cursor){.address = caller->address, .stack = caller->stack, .frame_slot = (rs_word)caller->frame};
}

RS_READS_STACK static inline bool read_and_note(void *memory, rs_word address, rs_word *value) {
  rs_unwinder *unwinder = memory;
  if (unwinder->check_count == MOST_CHECKS) return false;
  *value = *(const rs_word *)address;
  unwinder->checks[unwinder->check_count++] = (rs_check){(const rs_word *)address, *value};
  return true;
}

static bool is_python(const rs_rule *rule) {
  return (rule->traits & (RS_CODE_INTERPRETER | RS_CODE_MPI4PY) || rs_is_evaluator(rule)) && rs_python_attach();
}

/* Walks the native frames of a call, and says whether it stopped at one of Python's. */
static bool walk_native_frames(rs_unwinder *unwinder, const rs_caller *caller) {
  rs_cursor cursor = cursor_at(caller);
  rs_walk *walk = &unwinder->walk;
  rs_rule rule;
  /* How many checks it takes to reach the outermost frame of the program's own, and the frame after it. */
  unsigned to_outermost = 0, to_its_caller = 0;
  bool reached_root = false;
  unwinder->check_count = 0;
  rs_walk_start(walk, 0);
  while (rs_find_rule(cursor.address, false, &rule)) {
    if (rs_unlikely(is_python(&rule))) return true;
    if ((reached_root = rule.flags & RS_RULE_ROOT)) break;
    rs_walk_add(walk, 0, rule.place);
    unsigned to_here = unwinder->check_count;
    if (!rs_step(&cursor, &rule, read_and_note, unwinder)) break;
    if (!(rule.traits & RS_CODE_LIBC)) to_outermost = to_here, to_its_caller = unwinder->check_count;
  }
  /* What calls `main` is not worth checking. A thread's first function may have another caller in a later thread. */
  if (reached_root) unwinder->check_count = rule.traits & RS_CODE_LIBC ? to_its_caller : to_outermost;
  rs_walk_finish(walk, reached_root, rs_read_directly, NULL);
  return false;
}

static rs_word innermost_python_frame(void) {
  return rs_python_innermost(rs_python_own_state(), rs_read_directly, NULL);
}

/* Puts the thread's Python frames outside the native ones. mpi4py makes its last calls when there are none. */
static void add_python_frames(rs_walk *walk) {
  walk->python_frame = innermost_python_frame();
  while (walk->python_frame) rs_walk_add_python(walk, rs_read_directly, NULL);
  while (walk->depth > RS_MOST_FRAMES) rs_walk_shorten(walk);
  walk->depth = rs_name_python_frames(walk->frames, walk->depth, rs_read_directly, NULL);
  if (walk->depth) return;
  static const char name[] = "mpi4py";
  rs_module_record facts = {.kind = RS_MODULE_SOURCE, .length = sizeof name};
  rs_walk_add(walk, 0, RS_PLACE(rs_add_module(&facts, name, 0), 0));
}

static uint64_t python_key(const rs_stack *native) {
  uint64_t key = rs_mix((rs_word)native, __atomic_load_n(&rs_python.epoch, __ATOMIC_SEQ_CST));
  for (rs_word address = innermost_python_frame(); address;) {
    rs_python_frame frame = rs_python_next(&address, rs_read_directly, NULL);
    key = rs_mix(key + frame.code, frame.instruction);
  }
  return key | 1;
}

/* ---- Signatures ---- */

static size_t bytes_of(uint32_t further_checks) { return sizeof(rs_stack) + (further_checks + 1) * sizeof(rs_check); }

/* Makes a signature of the last walk. `path` is 0 if it depends on Python's frames too. */
static rs_stack *new_signature(rs_thread *thread, unsigned id, const rs_caller *caller, rs_ref path) {
  rs_check *checks = unwinder_of(thread)->checks;
  unsigned count = unwinder_of(thread)->check_count;
  while (count == 0 || count % 2) checks[count++] = (rs_check){&always, always};
  rs_stack *known = rs_allocate(bytes_of(count - 2));
  rs_signature signature = {caller->address, caller->stack, {checks[0], checks[1]}, count > 2 ? known->further : NULL};
  *known = (rs_stack){signature, id, count - 2, .region = thread->region, .path = path};
  memcpy(known->further, checks + 2, (count - 2) * sizeof *checks);
  return known;
}

void rs_stacks_prepare(rs_thread *thread) {
  for (size_t i = 0; i < 1 << RS_STACK_CACHE_BITS; i++) thread->recent[i] = &rs_no_stack;
}

static void forget_signatures(rs_thread *thread) {
  rs_stacks_prepare(thread);
  for (uint32_t at = 0; thread->stacks.slots && at <= thread->stacks.mask; at++) {
    rs_stack *known = thread->stacks.slots[at].value;
    if (known) rs_release(known, bytes_of(known->further_checks));
  }
  rs_map_clear(&thread->stacks);
  thread->unloads = rs_unloads;
  rs_map_clear(&unwinder_of(thread)->python_paths);
  unwinder_of(thread)->turned_away = 0;
}

/* The signature that the stack fits, or NULL. Then `*key` is where its own belongs, or 0 if it is to have none. */
RS_READS_STACK static const rs_stack *search_trie(rs_thread *thread, unsigned id, const rs_caller *caller,
                                                  uint64_t *key) {
  *key = rs_mix(caller->address ^ (rs_word)id << 52, caller->stack + thread->region * RS_GOLDEN);
  for (int depth = 0; depth < MOST_TRIE_DEPTH; depth++) {
    const rs_stack *known = rs_map_get(&thread->stacks, *key);
    if (!known) return NULL;
    if (!rs_starts_alike(known, thread, id, *caller)) break;
    const rs_check *failed = rs_first_difference(&known->signature);
    if (!failed) return known;
    *key = rs_mix(*key + (rs_word)failed->slot, *failed->slot);
  }
  *key = 0;
  return NULL;
}

/* Unwinds the stack, and keeps what will find its path more quickly next time. */
static __attribute__((noinline)) rs_ref learn_path(rs_thread *thread, unsigned id, const rs_caller *caller,
                                                     const rs_stack *known, uint64_t key) {
  int saved = errno;
  thread->learned = true;
  rs_unwinder *unwinder = unwinder_of(thread);
  rs_update_code();
  bool python = walk_native_frames(unwinder, caller);
  if (python) add_python_frames(&unwinder->walk);
  rs_ref path = rs_path_at(thread, id, &unwinder->walk);

  if (!known && key && thread->stacks.used < MOST_SIGNATURES)
    known = *rs_map_place(&thread->stacks, key) = new_signature(thread, id, caller, python ? 0 : path);
  if (known && python) {
    if (unwinder->python_paths.used >= MOST_PYTHON_STACKS) rs_map_clear(&unwinder->python_paths);
    *rs_map_place(&unwinder->python_paths, python_key(known)) = (void *)(rs_word)path;
  }
  if (!known && key && ++unwinder->turned_away == 32 * MOST_SIGNATURES) forget_signatures(thread);
  errno = saved;
  return path;
}

rs_ref rs_find_path(rs_thread *thread, unsigned id, const rs_caller *caller) {
  if (rs_unlikely(thread->unloads != __atomic_load_n(&rs_unloads, __ATOMIC_ACQUIRE))) forget_signatures(thread);
  uint64_t key;
  const rs_stack *known = search_trie(thread, id, caller, &key);
  if (known && known->path) {
    thread->recent[rs_stack_index(caller->address, caller->stack)] = known;
    return known->path;
  }
  rs_ref path = known ? (rs_word)rs_map_get(&unwinder_of(thread)->python_paths, python_key(known)) : 0;
  return path ? path : learn_path(thread, id, caller, known, key);
}

bool rs_was_unwound(rs_word guard, const rs_caller *caller) {
  rs_cursor cursor = cursor_at(caller);
  rs_rule rule;
  rs_update_code();
  while (rs_find_rule(cursor.address, false, &rule) && rs_step(&cursor, &rule, rs_read_directly, NULL))
    if (cursor.stack >= guard) return !(rule.traits & RS_CODE_PROBE);
  return false;
}

#ifndef RS_STATIC
/* Other code may be loaded where the closed library was, so all that is known by address is dropped. */
RS_EXPORT int dlclose(void *handle) {
  static int (*next)(void *);
  if (!next) next = (int (*)(void *))rs_next_symbol("dlclose");
  uint32_t unloads = rs_unloads;
  rs_begin_unloading();
  int result = next(handle), saved = errno;
  rs_end_unloading();
  if (!(rs_modes & RS_MODE_OFF)) rs_update_code();
  errno = saved;
  if (unloads == __atomic_load_n(&rs_unloads, __ATOMIC_ACQUIRE)) return result;
  rs_lock();
  for (rs_thread *thread = rs_threads; thread; thread = thread->next)
    for (size_t i = 0; i < 1 << RS_STACK_CACHE_BITS; i++)
      __atomic_store_n(&thread->recent[i], &rs_no_stack, __ATOMIC_RELAXED);
  rs_unlock();
  return result;
}
#endif
