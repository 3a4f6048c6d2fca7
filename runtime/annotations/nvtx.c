/* The entry point of an NVTX tool, for its ranges. Each program or library that uses NVTX calls it with its own tables
 * of functions, and those that a tool leaves alone do nothing. */
#include <stddef.h>
#include <stdio.h>
#include <wchar.h>

#include "annotations/annotations.h"
#include "layout.h"

/* The part of NVTX's nvtxEventAttributes_t that names a range. */
typedef struct {
  uint16_t version, size;
  char others[28];
  enum { PLAIN = 1, WIDE, REGISTERED } message_type;
  const void *message;
} attributes;

/* A domain's handle is an odd number, and is the series of its ranges. A started range is a series of its own. */
enum { DEFAULT_DOMAIN = 1, FIRST_STARTED = 8 };

typedef struct {
  char bytes[RS_MOST_NAME_BYTES + 4];
} name_buffer;

/* Encodes UTF-8, whatever the program's locale. */
static const char *narrowed(const wchar_t *wide, name_buffer *buffer) {
  char *to = buffer->bytes;
  for (; wide && *wide && to < buffer->bytes + RS_MOST_NAME_BYTES; wide++) {
    uint32_t code = *wide;
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *to++ = more ? (0xff80 >> more) | code >> 6 * more : code;
    while (more--) *to++ = 0x80 | (code >> 6 * more & 0x3f);
  }
  *to = 0;
  return buffer->bytes;
}
#define NARROWED(wide) narrowed(wide, &(name_buffer){0})

static int push_in(uint64_t domain, const attributes *given) {
  bool named =
      given && given->size >= sizeof *given && given->message_type >= PLAIN && given->message_type <= REGISTERED;
  uint64_t series = domain ? domain : DEFAULT_DOMAIN;
  if (named && given->message_type == WIDE) return rs_begin_range(series, NARROWED(given->message));
  return rs_begin_range(series, named ? given->message : NULL);
}

static int pop_in(uint64_t domain) { return rs_end_range(domain ? domain : DEFAULT_DOMAIN); }
static int push(const attributes *given) { return push_in(0, given); }
static int push_plain(const char *name) { return rs_begin_range(DEFAULT_DOMAIN, name); }
static int push_wide(const wchar_t *name) { return push_plain(NARROWED(name)); }
static int pop(void) { return pop_in(0); }

static uint64_t new_series(void) {
  static uint64_t next = FIRST_STARTED;
  return __atomic_fetch_add(&next, 2, __ATOMIC_RELAXED);
}

static uint64_t start(const attributes *given) {
  uint64_t series = new_series();
  push_in(series, given);
  return series;
}

static uint64_t start_plain(const char *name) {
  return start(&(attributes){.size = sizeof(attributes), .message_type = PLAIN, name});
}

static uint64_t start_wide(const wchar_t *name) { return start_plain(NARROWED(name)); }
static uint64_t start_in(uint64_t domain, const attributes *given) { return (void)domain, start(given); }

static void end(uint64_t series) {
  if (series >= FIRST_STARTED && series % 2 == 0) rs_end_range_anywhere(series);
}

static void end_in(uint64_t domain, uint64_t series) { (void)domain, end(series); }

/* The handle of a registered string is a copy of its text. */
static const char *register_plain(uint64_t domain, const char *text) {
  return (void)domain, text ? rs_keep_text(text, NULL) : NULL;
}

static const char *register_wide(uint64_t domain, const wchar_t *text) {
  return register_plain(domain, NARROWED(text));
}
static uint64_t domain_plain(const char *name) { return rs_hash_text(name ? name : "") | 3; }
static uint64_t domain_wide(const wchar_t *name) { return domain_plain(NARROWED(name)); }

/* NVTX's modules CORE and CORE2, each in the order of its callback ids. */
enum { CORE = 1, CORE2 = 5, MOST_IDS = 14, CALLBACK_TABLE = 1 };
static void *const functions[][MOST_IDS] = {
    [CORE] = {[4] = start, start_plain, start_wide, end, push, push_plain, push_wide, pop},
    [CORE2] =
        {[2] = start_in, end_in, push_in, pop_in, [10] = register_plain, register_wide, domain_plain, domain_wide},
};

typedef struct {
  size_t bytes;
  int (*table_of)(int module, void ****table, unsigned *size);
} callback_table;

RS_EXPORT int InitializeInjectionNvtx2(const callback_table *(*export_table)(uint32_t id)) {
  const callback_table *callbacks = export_table(CALLBACK_TABLE);
  if (!callbacks) return 0;
  for (int module = CORE; module <= CORE2; module += CORE2 - CORE) {
    void ***table;
    unsigned size;
    if (!callbacks->table_of(module, &table, &size)) continue;
    for (unsigned id = 0; id < size && id < MOST_IDS; id++)
      if (functions[module][id] && table[id]) *table[id] = functions[module][id];
  }
  return 1;
}
