/* Records stacks as a tree of frames, which call paths and samples share, and the modules that they lie in. Ranks
 * record offsets; names are found after the run, by each module's path and build id. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "stacks/stacks.h"

/* From the hash of a frame and its callers to the ref of its record. */
static rs_map recorded;

static uint64_t extend_hash(uint64_t caller, rs_place place) {
  uint32_t module = RS_MODULE_OF(place);
  return rs_mix(caller, (module ? rs_modules[module]->hash : 0) + (uint32_t)place);
}

uint64_t rs_stack_hash(const rs_walked_frame *frames, unsigned depth) {
  uint64_t hash = 0;
  while (depth--) hash = extend_hash(hash, frames[depth].place);
  return hash;
}

static rs_ref module_ref(uint32_t number) {
  /* The lock guards this. A user-level thread's stack may be too small for it. */
  static char real_path[PATH_MAX];
  rs_module *module = rs_modules[number];
  if (!module || module->ref) return module ? module->ref : 0;
  rs_module_record facts = module->facts;
  const char *name = (const char *)(module + 1);
  if (facts.kind == RS_MODULE_BINARY && realpath(name, real_path)) facts.length = strlen(name = real_path);
  facts.hash = rs_hash(rs_hash(0, &facts, sizeof facts), name, facts.length);
  rs_module_record *record = rs_record(RS_KIND_MODULE, sizeof facts + facts.length, &module->ref);
  facts.head = record->head;
  *record = facts;
  memcpy(record->name, name, facts.length);
  rs_commit();
  return module->ref;
}

rs_recorded_stack rs_record_stack(const rs_walked_frame *frames, unsigned depth, uint32_t *allowance) {
  /* The hash of each frame with its callers. Most frames of a new stack are known, so the search starts inside. */
  static uint64_t hashes[2 * RS_MOST_FRAMES + 1];
  hashes[depth] = 0;
  for (unsigned at = depth; at--;) hashes[at] = extend_hash(hashes[at + 1], frames[at].place);
  rs_recorded_stack stack = {0, 0, 0};
  while (stack.missing < depth && !(stack.frame = (rs_word)rs_map_get(&recorded, hashes[stack.missing])))
    stack.missing++;
  for (; stack.missing && *allowance; --*allowance) {
    rs_place place = frames[--stack.missing].place;
    rs_ref caller = stack.frame, module = module_ref(RS_MODULE_OF(place));
    rs_frame_record *record = RS_RECORD(frame, RS_KIND_FRAME, &stack.frame);
    record->caller = caller;
    record->module = module;
    record->offset = place;
    rs_commit();
    *rs_map_place(&recorded, hashes[stack.missing]) = (void *)(rs_word)stack.frame;
  }
  stack.hash = hashes[stack.missing];
  return stack;
}
