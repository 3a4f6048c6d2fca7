/* The tree of callers and the call paths, which all threads of a rank share. */
#include <string.h>

#include "stacks/stacks.h"

/* Values are refs, but for `path_facts`, which leads from a path's ref to its function's id and region. */
static rs_map frames, paths, path_facts;
static uint32_t framed_paths;
/* From the ref of a module, frame, function or region to the hash of its content, which is the same on all ranks. */
static rs_map hashes;

void rs_note_hash(rs_ref ref, uint64_t hash) { *rs_map_place(&hashes, ref) = (void *)(rs_word)hash; }

static uint64_t hash_of(rs_ref ref) { return ref ? (rs_word)rs_map_get(&hashes, ref) : 0; }

static bool is_full(void) {
  bool full = framed_paths >= rs_limit(RS_LIMIT_PATHS);
  if (full) rs_flag(RS_FLAG_PATH_OVERFLOW);
  return full;
}

rs_ref rs_frame(rs_ref caller, rs_ref module, uint32_t offset) {
  if (caller == RS_OVERFLOW_FRAME) return caller;
  uint64_t key = rs_mix(caller, (uint64_t)module << 32 | offset);
  rs_lock();
  rs_ref ref = (rs_word)rs_map_get(&frames, key);
  if (!ref && is_full()) {
    ref = RS_OVERFLOW_FRAME;
  } else if (!ref) {
    rs_frame_record *record = RS_RECORD(frame, RS_KIND_FRAME, &ref);
    record->caller = caller;
    record->module = module;
    record->offset = offset;
    rs_commit();
    *rs_map_place(&frames, key) = (void *)(rs_word)ref;
    rs_note_hash(ref, rs_mix(rs_mix(hash_of(caller), hash_of(module)), offset));
  }
  rs_unlock();
  return ref;
}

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

static uint64_t path_key(unsigned id, rs_ref frame, rs_ref region) {
  return rs_mix(id, (uint64_t)frame << 32 | region);
}

static rs_ref path_at(unsigned id, rs_ref frame, rs_ref region) {
  rs_ref ref = (rs_word)rs_map_get(&paths, path_key(id, frame, region));
  if (ref) return ref;
  if (frame && (frame == RS_OVERFLOW_FRAME || is_full())) return path_at(id, 0, region);
  rs_ref function = function_record(id);
  rs_path_record *record = RS_RECORD(path, RS_KIND_PATH, &ref);
  record->function = function;
  record->frame = frame;
  record->region = region;
  record->hash = rs_mix(rs_mix(hash_of(function), hash_of(frame)), hash_of(region));
  rs_commit();
  framed_paths += frame != 0;
  *rs_map_place(&paths, path_key(id, frame, region)) = (void *)(rs_word)ref;
  *rs_map_place(&path_facts, ref) = (void *)((rs_word)(id + 1) << 32 | region);
  return ref;
}

rs_ref rs_overflow_path(rs_ref path) {
  rs_lock();
  rs_word facts = (rs_word)rs_map_get(&path_facts, path);
  rs_ref folded = facts ? path_at((facts >> 32) - 1, 0, (rs_ref)facts) : 0;
  rs_unlock();
  return folded;
}

rs_site *rs_site_at(rs_thread *thread, unsigned id, rs_ref frame) {
  uint64_t key = path_key(id, frame, thread->region);
  rs_site *site = rs_map_get(&thread->sites, key);
  if (site) return site;
  thread->learned = true;
  rs_lock();
  rs_ref path = path_at(id, frame, thread->region);
  bool folded = frame && !rs_map_get(&paths, key);
  rs_unlock();
  if (folded) return rs_site_at(thread, id, 0);
  site = rs_allocate(sizeof *site);
  site->path = path;
  site->salt = key;
  return *rs_map_place(&thread->sites, key) = site;
}
