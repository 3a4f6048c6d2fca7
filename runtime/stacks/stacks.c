/* Finds the path of an MPI call whose stack the wrapper has not recognised at once; see signature.h.
 *
 * It tries the other shapes that were seen with the call's address and stack pointer, and then unwinds the stack. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/symbols.h"
#include "stacks/stacks.h"

enum {
  MOST_OFFSETS = 1024,
  /* A new shape then displaces the oldest of those with its address and stack pointer. */
  MOST_SHAPES_IN_ONE_PLACE = 6,
  /* At either of these a thread drops all that it knows. Only stale stacks and frames of variable size get there. */
  MOST_SHAPE_BYTES = 16 << 20,
  MOST_SIGNATURES = 2 * RS_LIMIT_PATHS - 2,
  /* Once so many stacks have been unwound only to find the paths full, unknown stacks are no longer unwound. */
  MOST_OVERFLOWS = 4096,
};

static const rs_shape no_shape;

/* What a thread needs to unwind. It is not on the stack, which may be the small one of a user-level thread. */
typedef struct rs_unwinder {
  /* From an address and a stack pointer to the newest of their shapes. */
  rs_map shapes;
  size_t shape_bytes;
  uint32_t unloads, overflows;
  /* The thread's own stack, any word of which may be read. `stack_top` is 0 until it has been looked for. */
  rs_word stack_top, stack_bytes;
  rs_walk walk;
  /* The shape of the last walk. */
  union {
    rs_shape shape;
    char space[sizeof(rs_shape) + (MOST_OFFSETS + 2) * sizeof(int32_t)];
  };
} rs_unwinder;

/* ---- Unwinding ---- */

static rs_cursor cursor_at(const rs_caller *caller) {
  return (rs_cursor){.address = caller->address, .stack = caller->stack, .frame_slot = (rs_word)caller->frame};
}

RS_READS_STACK static inline bool read_and_note(void *memory, rs_word address, rs_word *value) {
  rs_unwinder *unwinder = memory;
  rs_shape *shape = &unwinder->shape;
  int64_t offset = (int64_t)(address - shape->stack) >> 3;
  if (shape->count == MOST_OFFSETS || offset != (int32_t)offset) return false;
  shape->offsets[shape->count++] = offset;
  *value = *(const rs_word *)address;
  return true;
}

static bool is_python(const rs_rule *rule) {
  return (rule->traits & (RS_CODE_INTERPRETER | RS_CODE_MPI4PY) || rs_is_evaluator(rule)) && rs_python_attach();
}

/* Walks the native frames of a call, and says whether it stopped at one of Python's. */
static bool walk_native_frames(rs_unwinder *unwinder, const rs_caller *caller) {
  rs_cursor cursor = cursor_at(caller);
  rs_walk *walk = &unwinder->walk;
  rs_shape *shape = &unwinder->shape;
  rs_rule rule;
  /* How many words it takes to reach the outermost frame of the program's own, and the frame after it. */
  unsigned to_outermost = 0, to_its_caller = 0;
  bool reached_root = false;
  rs_walk_start(walk);
  while (rs_find_rule(cursor.address, false, &rule)) {
    if (rs_unlikely(is_python(&rule))) return true;
    if ((reached_root = rule.flags & RS_RULE_ROOT)) break;
    rs_walk_add(walk, 0, rule.place);
    unsigned to_here = shape->count;
    if (!rs_step(&cursor, &rule, read_and_note, unwinder)) break;
    if (!(rule.traits & RS_CODE_LIBC)) to_outermost = to_here, to_its_caller = shape->count;
  }
  if (!walk->depth && !reached_root) rs_walk_add(walk, 0, RS_GENERATED_CODE);
  /* The frames that call `main` never change, so the shape leaves them out. It keeps the caller of a thread's first
   * function, which may differ in a later thread. */
  if (reached_root) shape->count = rule.traits & RS_CODE_LIBC ? to_its_caller : to_outermost;
  rs_walk_finish(walk, reached_root, rs_read_directly, NULL);
  return false;
}

static void unwind(rs_unwinder *unwinder, const rs_caller *caller) {
  rs_shape *shape = &unwinder->shape;
  *shape = (rs_shape){.address = caller->address, .stack = caller->stack};
  rs_update_code();
  shape->python = walk_native_frames(unwinder, caller);
  /* A signature hashes words in pairs, so the shape is padded with a word that is the same in each call from here. */
  if (!shape->count) shape->offsets[shape->count++] = (rs_word *)caller->frame + 1 - (rs_word *)caller->stack;
  if (shape->count % 2) shape->offsets[shape->count++] = shape->offsets[0];
  shape->hash = rs_mix(caller->address, caller->stack + shape->python);
  for (unsigned at = 0; at < shape->count; at += 2)
    shape->hash = rs_mix(shape->hash, (uint64_t)shape->offsets[at] << 32 | (uint32_t)shape->offsets[at + 1]);
}

/* ---- Python's frames ---- */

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

/* The key of the thread's stack in `thread->paths`, were it of this shape. */
static uint64_t key_of(const rs_shape *shape, const rs_thread *thread, unsigned id) {
  uint64_t key = rs_signature(shape, thread, id);
  if (!shape->python) return key;
  key = rs_mix(key, __atomic_load_n(&rs_python.epoch, __ATOMIC_SEQ_CST));
  for (rs_word address = innermost_python_frame(); address;) {
    rs_python_frame frame = rs_python_next(&address, rs_read_directly, NULL);
    key = rs_mix(key + frame.code, frame.instruction);
  }
  return key;
}

/* ---- Keeping shapes ---- */

static size_t bytes_of(const rs_shape *shape) { return offsetof(rs_shape, offsets) + shape->count * sizeof(int32_t); }

static void release_shapes(rs_unwinder *unwinder, rs_shape *shape) {
  for (rs_shape *next; shape; shape = next) {
    next = shape->next;
    unwinder->shape_bytes -= bytes_of(shape);
    rs_release(shape, bytes_of(shape));
  }
}

static void empty_shape_cache(rs_thread *thread) {
  for (size_t i = 0; i < 1 << RS_SHAPE_CACHE_BITS; i++)
    __atomic_store_n(&thread->recent[i], &no_shape, __ATOMIC_RELAXED);
}

static void forget_shapes(rs_thread *thread) {
  rs_unwinder *unwinder = thread->unwinder;
  empty_shape_cache(thread);
  for (uint32_t at = 0; unwinder->shapes.slots && at <= unwinder->shapes.mask; at++)
    release_shapes(unwinder, unwinder->shapes.slots[at].value);
  rs_map_clear(&unwinder->shapes);
  unwinder->overflows = 0;
}

static void forget_stacks(rs_thread *thread) {
  forget_shapes(thread);
  rs_map_clear(&thread->paths);
  thread->paths = rs_sparse_map();
  thread->unwinder->unloads = rs_unloads;
}

void rs_stacks_prepare(rs_thread *thread) {
  thread->unwinder = rs_allocate(sizeof *thread->unwinder);
  forget_stacks(thread);
}

void rs_stacks_thread_ends(rs_thread *thread) {
  for (; thread; thread = thread->inner) {
    forget_shapes(thread);
    thread->unwinder->stack_top = thread->unwinder->stack_bytes = 0;
  }
}

/* Trying a shape that does not fit reads words that were never set, which Valgrind would report. */
static void find_own_stack(rs_unwinder *unwinder) {
  pthread_attr_t attributes;
  void *bottom;
  size_t bytes, most = 16ull << 30;
  unwinder->stack_top = 1;
  if (rs_under_valgrind() || pthread_getattr_np(pthread_self(), &attributes)) return;
  pthread_attr_getstack(&attributes, &bottom, &bytes);
  pthread_attr_destroy(&attributes);
  unwinder->stack_top = (rs_word)bottom + bytes;
  /* A stack without a limit is said to reach down to the heap, which will grow into that range. */
  unwinder->stack_bytes = bytes < most ? bytes : most;
}

/* The stack of a user-level thread or a signal handler may be freed, and another put where only a part of it was. So
 * their shapes are not kept, and they are unwound at each call. */
static bool is_on_own_stack(rs_unwinder *unwinder, const rs_shape *shape) {
  if (!unwinder->stack_top) find_own_stack(unwinder);
  for (unsigned at = 0; at < shape->count; at++)
    if (unwinder->stack_top - 1 - (shape->stack + shape->offsets[at] * sizeof(rs_word)) >= unwinder->stack_bytes)
      return false;
  return unwinder->stack_top - shape->stack < unwinder->stack_bytes;
}

/* Gives the kept copy of the last walk's shape, or NULL. */
static const rs_shape *keep_shape(rs_unwinder *unwinder, uint64_t place) {
  const rs_shape *walked = &unwinder->shape;
  rs_shape *newest = rs_map_get(&unwinder->shapes, place), **end = &newest;
  for (const rs_shape *shape = newest; shape; shape = shape->next)
    if (shape->hash == walked->hash) return shape;
  if (!is_on_own_stack(unwinder, walked)) return NULL;
  for (int kept = 1; *end && kept < MOST_SHAPES_IN_ONE_PLACE; kept++) end = &(*end)->next;
  release_shapes(unwinder, *end);
  *end = NULL;
  rs_shape *shape = memcpy(rs_allocate(bytes_of(walked)), walked, bytes_of(walked));
  shape->next = newest;
  unwinder->shape_bytes += bytes_of(shape);
  return *rs_map_place(&unwinder->shapes, place) = shape;
}

/* ---- Finding a path ---- */

static void cache_shape(rs_thread *thread, const rs_caller *caller, const rs_shape *shape) {
  thread->recent[rs_shape_index(*caller)] = shape && !shape->python ? shape : &no_shape;
}

/* The path under a key. If the key is new, it gets the path of `walk`, or with NULL the one without frames. */
static rs_ref path_under(rs_thread *thread, unsigned id, uint64_t key, rs_walk *walk) {
  rs_ref path = (rs_word)rs_map_get(&thread->paths, key);
  if (path) return path;
  if (walk && thread->unwinder->shape.python) add_python_frames(walk);
  if (walk && !(path = rs_path_at(thread, id, walk))) thread->unwinder->overflows++;
  if (!path) path = rs_path_at(thread, id, NULL);
  if (path) *rs_map_place(&thread->paths, key) = (void *)(rs_word)path;
  return path;
}

static __attribute__((noinline)) rs_ref learn_path(rs_thread *thread, unsigned id, const rs_caller *caller,
                                                   uint64_t place) {
  int saved = errno;
  rs_ticks began = rs_begin_learning(thread);
  rs_unwinder *unwinder = thread->unwinder;
  if (unwinder->shape_bytes > MOST_SHAPE_BYTES || thread->paths.used > MOST_SIGNATURES + (uint64_t)rs_user_limit)
    forget_stacks(thread);
  unwind(unwinder, caller);
  /* Looking for the thread's stack calls malloc, which a signal handler that calls MPI_Abort may have interrupted. */
  if (id != RS_ID_Abort) cache_shape(thread, caller, keep_shape(unwinder, place));
  rs_ref path = path_under(thread, id, key_of(&unwinder->shape, thread, id), &unwinder->walk);
  rs_end_learning(thread, began);
  errno = saved;
  return path;
}

rs_ref rs_find_path(rs_thread *thread, unsigned id, const rs_caller *caller) {
  rs_unwinder *unwinder = thread->unwinder;
  if (rs_unlikely(unwinder->unloads != __atomic_load_n(&rs_unloads, __ATOMIC_ACQUIRE))) forget_stacks(thread);
  uint64_t place = rs_mix(caller->address, caller->stack);
  for (const rs_shape *shape = rs_map_get(&unwinder->shapes, place); shape; shape = shape->next) {
    rs_ref path = (rs_word)rs_map_get(&thread->paths, key_of(shape, thread, id));
    if (path) return cache_shape(thread, caller, shape), path;
  }
  if (unwinder->overflows < MOST_OVERFLOWS) return learn_path(thread, id, caller, place);
  return path_under(thread, id, rs_mix(id, thread->region), NULL);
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
  for (rs_thread *thread = rs_threads; thread; thread = thread->next) empty_shape_cache(thread);
  rs_unlock();
  return result;
}
#endif
