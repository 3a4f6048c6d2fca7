/* Call paths: an MPI function, the stack that called it and the open region. All threads of a rank share them. */
#include <string.h>

#include "stacks/stacks.h"

/* From a path's key to its ref, and from its ref to its function's id and its region. */
static rs_map paths, path_facts;
/* From the ref of a function, region or path to the hash of its content, which is the same on all ranks. */
static rs_map hashes;
static uint32_t paths_with_frames;

void rs_note_hash(rs_ref ref, uint64_t hash) { *rs_map_place(&hashes, ref) = (void *)(rs_word)hash; }

uint64_t rs_hash_of(rs_ref ref) { return ref ? (rs_word)rs_map_get(&hashes, ref) : 0; }

static rs_ref function_record(unsigned id) {
  if (rs_functions[id].record) return rs_functions[id].record;
  const char *name = rs_facts[id].names[RS_NAME_MPI];
  size_t length = strlen(name);
  rs_function_record *record = rs_record(RS_KIND_FUNCTION, sizeof *record + length, &rs_functions[id].record);
  record->length = length;
  record->hash = rs_hash(0, name, length);
  memcpy(record->name, name, length);
  rs_commit();
  rs_note_hash(rs_functions[id].record, record->hash);
  return rs_functions[id].record;
}

static uint64_t path_key(unsigned id, uint64_t stack_hash, rs_ref region) {
  return rs_mix(stack_hash, (uint64_t)id << 32 | region);
}

static rs_ref add_path(unsigned id, rs_recorded_stack stack, rs_ref region) {
  rs_ref function = function_record(id), ref;
  rs_path_record *record = RS_RECORD(path, RS_KIND_PATH, &ref);
  record->function = function;
  record->frame = stack.frame;
  record->region = region;
  record->hash = rs_mix(rs_mix(rs_hash_of(function), stack.hash), rs_hash_of(region));
  rs_commit();
  paths_with_frames += stack.frame != 0;
  if (rs_modes & RS_MODE_TRACE) rs_note_hash(ref, record->hash);
  *rs_map_place(&paths, path_key(id, stack.hash, region)) = (void *)(rs_word)ref;
  if (stack.frame) *rs_map_place(&path_facts, ref) = (void *)((rs_word)(id + 1) << 32 | region);
  return ref;
}

static rs_ref path_without_frames(unsigned id, rs_ref region) {
  rs_ref ref = (rs_word)rs_map_get(&paths, path_key(id, 0, region));
  return ref ? ref : add_path(id, (rs_recorded_stack){0}, region);
}

/* Gives 0 for a new path once the rank has as many paths, or frames in them, as it may. */
static rs_ref path_with_frames(unsigned id, const rs_walk *walk, uint64_t key, rs_ref region) {
  static uint32_t frames_left = RS_LIMIT_PATH_FRAMES;
  rs_ref ref = (rs_word)rs_map_get(&paths, key);
  if (ref || paths_with_frames >= rs_limit(RS_LIMIT_PATHS)) return ref;
  rs_recorded_stack stack = rs_record_stack(walk->frames, walk->depth, &frames_left);
  return stack.missing ? 0 : add_path(id, stack, region);
}

rs_ref rs_overflow_path(rs_ref path) {
  rs_lock();
  rs_word facts = (rs_word)rs_map_get(&path_facts, path);
  if (facts) path = path_without_frames((facts >> 32) - 1, (rs_ref)facts);
  rs_unlock();
  return path;
}

rs_ref rs_path_at(rs_thread *thread, unsigned id, const rs_walk *walk) {
  uint64_t key = path_key(id, walk ? rs_stack_hash(walk->frames, walk->depth) : 0, thread->region);
  rs_lock();
  rs_ref path = walk ? path_with_frames(id, walk, key, thread->region) : path_without_frames(id, thread->region);
  if (!path && !(rs_modes & RS_MODE_FULL)) rs_flag(RS_FLAG_PATH_OVERFLOW);
  rs_unlock();
  return path;
}
