/* The names that the program gives to regions, values and counters, and the record of its mistakes with them. */
#include "regions/names.h"

static rs_map labels;
static rs_misuse_record *misuses[RS_MISUSE_KINDS];

/* The longest start of the text, up to `most` bytes, that does not end inside a UTF-8 character. */
static size_t cut(const char *bytes, size_t length, size_t most) {
  if (length <= most) return length;
  size_t kept = most;
  while (kept > most - 3 && (bytes[kept] & 0xc0) == 0x80) kept--;
  return kept;
}

rs_name rs_mend_name(const char *bytes, size_t length) {
  static const char unnamed[] = "(unnamed)";
  rs_name name = length ? rs_hashed_name(bytes, cut(bytes, length, RS_MOST_NAME_BYTES))
                        : rs_hashed_name(unnamed, sizeof unnamed - 1);
  rs_misuse(length ? RS_MISUSE_LONG_NAME : RS_MISUSE_UNNAMED, &name, 1);
  return name;
}

rs_ref rs_label(const rs_name *name) {
  rs_ref ref = (rs_word)rs_map_get(&labels, name->hash);
  if (ref) return ref;
  rs_label_record *label = rs_record(RS_KIND_LABEL, sizeof *label + name->length, &ref);
  label->length = name->length;
  label->hash = name->hash;
  memcpy(label->bytes, name->bytes, name->length);
  rs_commit();
  *rs_map_place(&labels, name->hash) = (void *)(rs_word)ref;
  return ref;
}

static rs_misuse_record *first_misuse(unsigned kind, const rs_name *name) {
  rs_lock();
  rs_misuse_record *misuse = misuses[kind];
  if (!misuse) {
    rs_ref ref;
    misuse = RS_RECORD(misuse, RS_KIND_MISUSE, &ref);
    misuse->kind = kind;
    misuse->length = cut(name->bytes, name->length, sizeof misuse->example);
    memcpy(misuse->example, name->bytes, misuse->length);
    rs_commit();
    __atomic_store_n(&misuses[kind], misuse, __ATOMIC_RELEASE);
  }
  rs_unlock();
  return misuse;
}

void rs_misuse(unsigned kind, const rs_name *name, uint64_t times) {
  if (rs_modes & RS_MODE_OFF) return;
  rs_misuse_record *misuse = __atomic_load_n(&misuses[kind], __ATOMIC_ACQUIRE);
  if (!misuse) misuse = first_misuse(kind, name);
  __atomic_fetch_add(&misuse->count, times, __ATOMIC_RELAXED);
}
