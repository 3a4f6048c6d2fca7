#include <string.h>

#include "stacks/walk.h"

void rs_walk_start(rs_walk *walk) {
  walk->depth = 0;
  walk->python_frame = 0;
  walk->python_frames_left = RS_LIMIT_WALKED_FRAMES;
}

void rs_walk_shorten(rs_walk *walk) {
  if (walk->depth <= RS_MOST_FRAMES) return;
  rs_walked_frame *cut = &walk->frames[RS_LIMIT_INNER_FRAMES];
  *cut = (rs_walked_frame){0, RS_CUT};
  /* Before the walk ends, a few more are kept, since `rs_walk_finish` drops the last ones. */
  unsigned outer = RS_MOST_FRAMES - RS_LIMIT_INNER_FRAMES - 1 + (walk->depth == 2 * RS_MOST_FRAMES ? 8 : 0);
  memmove(cut + 1, &walk->frames[walk->depth - outer], outer * sizeof *cut);
  walk->depth = RS_LIMIT_INNER_FRAMES + 1 + outer;
}

void rs_walk_add_python(rs_walk *walk, rs_read *read, void *memory) {
  while (walk->python_frame) {
    if (!walk->python_frames_left--) {
      walk->python_frame = 0;
      return rs_walk_add(walk, 0, RS_CUT);
    }
    rs_python_frame frame = rs_python_next(&walk->python_frame, read, memory);
    if (frame.code) {
      rs_python_keep(frame.code);
      rs_walk_add(walk, frame.code, frame.instruction);
    }
    if (frame.called_from_c) return;
  }
}

static bool is_in_libc(rs_walked_frame frame) {
  return !frame.code && RS_MODULE_OF(frame.place) && rs_modules[RS_MODULE_OF(frame.place)]->traits & RS_CODE_LIBC;
}

void rs_walk_finish(rs_walk *walk, bool reached_root, rs_read *read, void *memory) {
  while (reached_root && walk->depth > 1 && is_in_libc(walk->frames[walk->depth - 1])) walk->depth--;
  if (!reached_root) rs_walk_add(walk, 0, RS_CUT);
  while (walk->python_frame) rs_walk_add_python(walk, read, memory);
  while (walk->depth > RS_MOST_FRAMES) rs_walk_shorten(walk);
}

unsigned rs_name_python_frames(rs_walked_frame *frames, unsigned depth, rs_read *read, void *memory) {
  unsigned kept = 0;
  for (unsigned at = 0; at < depth; at++) {
    rs_walked_frame frame = frames[at];
    rs_place place = frame.code ? rs_python_place(frame.code, frame.place, read, memory) : frame.place;
    if (place || !frame.code) frames[kept++] = (rs_walked_frame){0, place};
  }
  return kept;
}
