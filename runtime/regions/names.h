/* What regions.c, user-counters.c and pvars.c share: the program's names, and its mistakes. */
#pragma once
#include <string.h>

#include "regions/regions.h"

#pragma GCC visibility push(hidden)

/* Text that is valid only during the call. Its hash stands for it in every table. */
typedef struct {
  const char *bytes;
  size_t length;
  uint64_t hash;
} rs_name;

/* Mends a null, empty or overlong name, and notes that while `rs_process` is there to note it in. */
rs_name rs_mend_name(const char *bytes, size_t length);

RS_ALWAYS_INLINE uint64_t rs_load(const char *bytes, size_t size) {
  uint64_t word = 0;
  memcpy(&word, bytes, size);
  return word;
}

/* Hashes a valid name by whole words, the last of which may overlap the one before. `length` is not 0, and neither
 * is the hash. */
RS_ALWAYS_INLINE rs_name rs_hashed_name(const char *bytes, size_t length) {
  const char *end = bytes + length;
  uint64_t hash = length * RS_GOLDEN, last;
  if (length >= 8) {
    for (const char *at = bytes; at + 8 < end; at += 8) hash = rs_mix(rs_load(at, 8), hash);
    last = rs_load(end - 8, 8);
  } else if (length >= 4) {
    last = rs_load(bytes, 4) << 32 | rs_load(end - 4, 4);
  } else {
    last = rs_load(bytes, 1) << 16 | rs_load(bytes + length / 2, 1) << 8 | rs_load(end - 1, 1);
  }
  return (rs_name){bytes, length, rs_mix(last, hash + length) | 1};
}

RS_ALWAYS_INLINE rs_name rs_name_of(const char *bytes, size_t length) {
  return rs_likely(length - 1 < RS_MOST_NAME_BYTES) ? rs_hashed_name(bytes, length) : rs_mend_name(bytes, length);
}

/* The name's record, made if need be. Hold the lock. */
rs_ref rs_label(const rs_name *name);
void rs_misuse(unsigned kind, const rs_name *name, uint64_t times);

/* The rank's counter of that name. With `make` it is made if need be, and is NULL only past the limit. */
rs_user_counter_record *rs_find_user_counter(const rs_name *name, bool make);
/* Gives false if the level overflowed. */
bool rs_user_counter_add(rs_user_counter_record *counter, int64_t amount);
void rs_user_counter_reset(rs_user_counter_record *counter);

RS_ALWAYS_INLINE bool rs_is_recording(void) { return !(rs_modes & (RS_MODE_PAUSED | RS_MODE_FULL)); }

#pragma GCC visibility pop
