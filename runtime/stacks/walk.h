/* The frames that one walk up a stack has found, native and Python ones in the order of their calls. */
#pragma once
#include "python/python.h"

#pragma GCC visibility push(hidden)

/* Stands for frames that were left out, or that could not be found. */
#define RS_CUT RS_PLACE(0, RS_FRAME_CUT)
/* Stands for code outside any module, such as that of a JIT compiler. */
#define RS_GENERATED_CODE RS_PLACE(0, RS_FRAME_GENERATED)

typedef struct {
  /* For a Python frame that has not been named yet: its code object, and in `place` its instruction. Else 0. */
  rs_word code;
  rs_place place;
} rs_walked_frame;

enum { RS_MOST_FRAMES = RS_LIMIT_FRAMES };
typedef struct {
  unsigned depth;
  /* The address of the next Python frame that has not been added, or 0, and how many more may be read. */
  rs_word python_frame;
  unsigned python_frames_left;
  /* Innermost first. */
  rs_walked_frame frames[2 * RS_MOST_FRAMES];
} rs_walk;

void rs_walk_start(rs_walk *walk);
/* Leaves out the middle of a stack that is too deep. */
void rs_walk_shorten(rs_walk *walk);

RS_ALWAYS_INLINE void rs_walk_add(rs_walk *walk, rs_word code, rs_place place) {
  if (rs_unlikely(walk->depth == 2 * RS_MOST_FRAMES)) rs_walk_shorten(walk);
  walk->frames[walk->depth++] = (rs_walked_frame){code, place};
}

/* Whether a native frame is that of the C function which runs Python frames. */
RS_ALWAYS_INLINE bool rs_is_evaluator(const rs_rule *rule) { return rs_function_of(rule) == rs_python.evaluator; }

/* Adds the Python frames that one call of the evaluator runs. */
void rs_walk_add_python(rs_walk *walk, rs_read *read, void *memory);
/* Ends the walk. If it has `reached_root`, the C library's frames that lead to `main`, or to a thread's first function,
 * are dropped. Python frames that are left over become the outermost. */
void rs_walk_finish(rs_walk *walk, bool reached_root, rs_read *read, void *memory);
/* Gives each Python frame its place, and drops those that have none. Returns the new depth. */
unsigned rs_name_python_frames(rs_walked_frame *frames, unsigned depth, rs_read *read, void *memory);

#pragma GCC visibility pop
