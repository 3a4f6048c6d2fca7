#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process.h"

bool rs_cycle_clock_trusted;

uint64_t rs_nanoseconds(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1000000000ull + time.tv_nsec;
}

/* The kernel takes the counter for its own clock only if it is steady and the same on all cores. */
void rs_choose_clock(void) {
  char source[32];
  rs_read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", source, sizeof source);
  rs_cycle_clock_trusted = (!strcmp(source, "tsc\n") || !strcmp(source, "arch_sys_counter\n")) &&
                           !rs_setting_is("RANKSCOPE_CLOCK", "monotonic");
}

uint64_t rs_hash(uint64_t seed, const void *bytes, size_t length) {
  for (size_t at = 0; at < length; at += 8) {
    uint64_t word = 0;
    memcpy(&word, (const char *)bytes + at, length - at < 8 ? length - at : 8);
    seed = rs_mix(seed, word);
  }
  return rs_mix(seed, length);
}

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
void rs_lock(void) { pthread_mutex_lock(&lock); }
void rs_unlock(void) { pthread_mutex_unlock(&lock); }

void rs_say(const char *format, ...) {
  if (rs_at_site) return;
  int saved = errno;
  char line[1024] = "rankscope: ";
  size_t length = strlen(line);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line + length, sizeof line - length - 1, format, arguments);
  va_end(arguments);
  for (; line[length]; length++)
    if ((unsigned char)line[length] < ' ') line[length] = '?';
  line[length++] = '\n';
  rs_write_all(STDERR_FILENO, line, length);
  errno = saved;
}

const char *rs_setting(const char *name) {
  const char *setting = getenv(name);
  return setting && *setting ? setting : NULL;
}

bool rs_under_valgrind(void) {
  const char *preloaded = rs_setting("LD_PRELOAD");
  return preloaded && strstr(preloaded, "/vgpreload_");
}

bool rs_setting_is(const char *name, const char *value) {
  const char *setting = getenv(name);
  return setting && !strcmp(setting, value);
}

static rs_slot *slot_for(const rs_map *map, uint64_t hash) {
  for (uint32_t at = hash >> 32;; at++) {
    rs_slot *slot = &map->slots[at & map->mask];
    if (slot->hash == hash || !slot->hash) return slot;
  }
}

void rs_map_clear(rs_map *map) {
  rs_release(map->slots, (map->mask + 1) * sizeof *map->slots);
  *map = (rs_map){0};
}

/* Leaves out removed entries, and makes space for as many again as are left. */
static bool rebuild(rs_map *map) {
  uint32_t live = 0, capacity = 64;
  for (uint32_t at = 0; map->slots && at <= map->mask; at++) live += map->slots[at].value != NULL;
  while (capacity < 4 * live) capacity *= 2;
  rs_map grown = {rs_try_allocate(capacity * sizeof *map->slots), capacity - 1, live};
  if (!grown.slots) return false;
  /* A fresh page that is read before it is written would fault twice. */
  memset(grown.slots, 0, capacity * sizeof *grown.slots);
  for (uint32_t at = 0; map->slots && at <= map->mask; at++)
    if (map->slots[at].value) *slot_for(&grown, map->slots[at].hash) = map->slots[at];
  rs_map_clear(map);
  *map = grown;
  return true;
}

void **rs_map_place(rs_map *map, uint64_t key) {
  void **value = rs_map_find(map, key);
  if (value && key) return value;
  if (!key || (2 * map->used >= map->mask + !!map->mask && !rebuild(map))) {
    static __thread void *nowhere;
    nowhere = NULL;
    return &nowhere;
  }
  rs_slot *slot = slot_for(map, rs_spread(key));
  slot->hash = rs_spread(key);
  map->used++;
  return &slot->value;
}
