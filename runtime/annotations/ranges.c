/* Each thread's open ranges, and the texts that name them.
 *
 * Regions must nest, and ranges need not. So a range that ends while later ones are open closes those too, and then
 * opens them again: "begin A, begin B, end A, end B" gives the regions A, A / B and B. Each name keeps its true time.
 */
#include <stdlib.h>
#include <string.h>

#include "annotations/annotations.h"
#include "layout.h"

/* As in regions/regions.c. */
enum { BEGIN_ANNOTATION = 7, END_ANNOTATION };
RS_EXPORT int64_t rankscope_probe_v1(int operation, const char *bytes, size_t length, int64_t amount);

typedef struct {
  uint64_t series;
  size_t length;
  char name[RS_MOST_NAME_BYTES];
} range;

static __thread struct {
  unsigned depth;
  /* Open ranges that are nested too deep to be kept. */
  uint64_t excess;
  range open[RS_MOST_DEPTH];
} ranges;

/* The latest series that were ended by another thread than the one that began them, which closes them when it can. */
enum { ELSEWHERE_SLOTS = 1021 };
static uint64_t ended_elsewhere[ELSEWHERE_SLOTS];

static void tell(int operation, const range *told) { rankscope_probe_v1(operation, told->name, told->length, 0); }

static void close_range(unsigned place) {
  for (unsigned at = ranges.depth--; at > place; at--) tell(END_ANNOTATION, &ranges.open[at - 1]);
  for (unsigned at = place; at < ranges.depth; at++) {
    ranges.open[at] = ranges.open[at + 1];
    tell(BEGIN_ANNOTATION, &ranges.open[at]);
  }
}

/* Closes the ranges that have been ended elsewhere, and then counts those of a series. */
static int count_open(uint64_t series) {
  int count = 0;
  for (unsigned at = ranges.depth; at-- > 0;) {
    uint64_t own = ranges.open[at].series;
    if (__atomic_load_n(&ended_elsewhere[own % ELSEWHERE_SLOTS], __ATOMIC_RELAXED) == own) close_range(at);
    else count += own == series;
  }
  return count;
}

int rs_begin_range(uint64_t series, const char *name) {
  int around = count_open(series);
  if (ranges.depth == RS_MOST_DEPTH) return around + ranges.excess++;
  range *begun = &ranges.open[ranges.depth++];
  if (!name || !*name) name = "(unnamed)";
  begun->series = series;
  begun->length = strnlen(name, sizeof begun->name);
  /* A long name is cut between two UTF-8 characters. */
  while (begun->length > 1 && (name[begun->length] & 0xc0) == 0x80) begun->length--;
  memcpy(begun->name, name, begun->length);
  tell(BEGIN_ANNOTATION, begun);
  return around;
}

int rs_end_range(uint64_t series) {
  if (ranges.excess) return count_open(series) + --ranges.excess;
  int open = count_open(series);
  unsigned end = ranges.depth;
  while (open && ranges.open[end - 1].series != series) end--;
  if (open) close_range(end - 1);
  return open - 1;
}

void rs_end_range_anywhere(uint64_t series) {
  if (rs_end_range(series) < 0) __atomic_store_n(&ended_elsewhere[series % ELSEWHERE_SLOTS], series, __ATOMIC_RELAXED);
}

/* FNV-1a. */
uint64_t rs_hash_text(const char *text) {
  uint64_t hash = 0xcbf29ce484222325;
  while (*text) hash = (hash ^ (unsigned char)*text++) * 0x100000001b3;
  return hash;
}

typedef struct {
  uint64_t hash;
  char text[];
} kept_text;

static kept_text *new_text(uint64_t hash, const char *text, char *(*convert)(const char *)) {
  char *converted = convert ? convert(text) : NULL;
  kept_text *made = malloc(sizeof *made + strlen(converted ? converted : text) + 1);
  if (made) made->hash = hash, strcpy(made->text, converted ? converted : text);
  free(converted);
  return made;
}

const char *rs_keep_text(const char *text, char *(*convert)(const char *)) {
  enum { SLOTS = 2 * RS_MOST_REGIONS, MOST_TRIES = 64 };
  static kept_text *texts[SLOTS];
  uint64_t hash = rs_hash_text(text);
  for (unsigned tries = 0; tries < MOST_TRIES; tries++) {
    kept_text **slot = &texts[(hash + tries) % SLOTS], *held = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    if (!held) {
      kept_text *made = new_text(hash, text, convert);
      if (!made) return NULL;
      if (__atomic_compare_exchange_n(slot, &held, made, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) return made->text;
      free(made);
    }
    if (held->hash == hash) return held->text;
  }
  return NULL;
}
