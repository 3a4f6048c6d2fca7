/* Reads a code object's file, function and line numbers. */
#include <limits.h>
#include <string.h>

#include "python/python.h"

/* Offsets in any object, in a `bytes`, and in a `str`. */
enum { REFERENCES = 0, TYPE = 8, LENGTH = 16, BYTES_DATA = 32, TEXT_STATE = 32 };
enum { MOST_CACHED = 16384, MOST_NAME_BYTES = 256 };

typedef struct {
  rs_read *read;
  void *memory;
} reader;

static rs_word field(reader from, rs_word address, unsigned bytes) {
  return rs_python_field(address, bytes, from.read, from.memory);
}

/* Copies a `str` as UTF-8, cut to fit, and gives its length. Bytes of a file name that Python could not decode come
 * back as they were. */
static size_t copy_text(reader from, rs_word text, char *to, size_t capacity) {
  unsigned state = field(from, text + TEXT_STATE, 1), width = state >> 2 & 7;
  bool compact = state & 0x20, ascii = state & 0x40;
  rs_word data = text + (rs_python.layout->minor >= 12 ? (ascii ? 40 : 56) : (ascii ? 48 : 72));
  rs_word length = compact && (width == 1 || width == 2 || width == 4) ? field(from, text + LENGTH, 8) : 0;
  size_t used = 0;
  for (rs_word at = 0; at < length && used + 5 < capacity; at++) {
    uint32_t character = field(from, data + at * width, width);
    bool is_byte = character < 0x80 || (character >= 0xdc80 && character <= 0xdcff);
    int more = is_byte ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    to[used++] = more ? 0xff80 >> more | character >> 6 * more : character;
    while (more--) to[used++] = 0x80 | (character >> 6 * more & 0x3f);
  }
  to[used] = 0;
  return used;
}

/* Up to 3.10 the line table holds pairs of a step in the instructions and a step in the lines. In 3.9 the line changes
 * after the step in the instructions, and in 3.10 before it. */
static int line_from_pairs(reader from, rs_word at, rs_word end, int line, int wanted) {
  enum { NO_LINE = -128 };
  bool line_first = rs_python.layout->minor == 10;
  for (int reached = 0; at + 1 < end; at += 2) {
    int step = (int8_t)field(from, at + 1, 1);
    reached += field(from, at, 1);
    if (line_first ? step != NO_LINE : reached <= wanted) line += step;
    if (reached > wanted) break;
  }
  return line;
}

/* From 3.11 each entry starts with a byte that has its high bit set, then a kind in four bits, then its length. */
static int line_from_entries(reader from, rs_word at, rs_word end, int line, int wanted) {
  enum { SAME_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14 };
  for (int reached = 0; at < end && reached <= wanted; at++) {
    unsigned first = field(from, at, 1), kind = first >> 3 & 15;
    if (!(first & 0x80)) continue;
    reached += 2 * ((first & 7) + 1);
    if (kind >= SAME_LINE && kind < NO_COLUMNS) line += kind - SAME_LINE;
    if (kind != NO_COLUMNS && kind != LONG_FORM) continue;
    /* The step follows in groups of six bits, with its sign in the lowest. */
    unsigned step = 0, byte = 0x40;
    for (unsigned shift = 0; byte & 0x40 && shift < 30; shift += 6)
      step |= ((byte = field(from, ++at, 1)) & 0x3f) << shift;
    line += step & 1 ? -(int)(step >> 1) : (int)(step >> 1);
  }
  return line;
}

static int line_of(reader from, rs_word code, int instruction) {
  enum { MOST_TABLE_BYTES = 1 << 20 };
  const rs_python_layout *at = rs_python.layout;
  int first = field(from, code + at->first_line, 4);
  rs_word table = field(from, code + at->line_table, 8), start = table + BYTES_DATA;
  rs_word length = field(from, table + LENGTH, 8);
  if (length > MOST_TABLE_BYTES) return 0;
  int line = (at->minor >= 11 ? line_from_entries : line_from_pairs)(from, start, start + length, first, instruction);
  return line > 0 ? line : 0;
}

/* From 3.13 the interpreter calls constructors through a frame of its own, whose file is `__init__`. */
static bool is_plumbing(const char *file) {
  const char *base = strrchr(file, '/');
  return !strncmp(file, "<frozen ", 8) || !strcmp(file, "__init__") || strstr(file, "-packages/mpi4py/") ||
         (base && (!strcmp(base, "/rankscope.py") || !strcmp(base, "/runpy.py")));
}

/* A half-built frame may point at freed memory. There the allocator has put a pointer where the count of references
 * was, which is below 2^32; from 3.14 the top 16 bits of that word are flags. */
static bool is_live_code(reader from, rs_word code) {
  return field(from, code + TYPE, 8) == rs_python.code_type && !(uint16_t)(field(from, code + REFERENCES, 8) >> 32);
}

static rs_place find_place(reader from, rs_word code, uint32_t instruction) {
  /* A source module's name is its file, NUL, and its function. The lock guards this. */
  static char name[PATH_MAX + MOST_NAME_BYTES];
  size_t length = copy_text(from, field(from, code + rs_python.layout->file, 8), name, PATH_MAX);
  if (!length++ || is_plumbing(name)) return 0;
  length += copy_text(from, field(from, code + rs_python.layout->function, 8), name + length, MOST_NAME_BYTES);
  uint32_t module = rs_add_module(&(rs_module_record){.kind = RS_MODULE_SOURCE, .length = length}, name, 0);
  return module ? RS_PLACE(module, line_of(from, code, instruction)) : 0;
}

rs_place rs_python_place(rs_word code, uint32_t instruction, rs_read *read, void *memory) {
  static rs_map known;
  reader from = {read, memory};
  rs_python_keep(code);
  uint64_t key = rs_mix(code + __atomic_load_n(&rs_python.epoch, __ATOMIC_SEQ_CST) * RS_GOLDEN, instruction) | 1;
  rs_lock();
  void **cached = rs_map_find(&known, key);
  rs_place place = cached ? (rs_word)*cached : 0;
  if (!cached && is_live_code(from, code)) {
    place = find_place(from, code, instruction);
    if (known.used >= MOST_CACHED) rs_map_clear(&known);
    *rs_map_place(&known, key) = (void *)(rs_word)place;
  }
  rs_unlock();
  return place;
}
