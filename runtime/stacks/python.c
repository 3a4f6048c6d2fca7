/*
 * Places calls made through mpi4py on Python lines.
 *
 * mpi4py gives up the interpreter's lock around most calls, so nothing here takes it or calls what needs it. It reads
 * only the calling thread's own frames, which cannot change while that thread is in MPI, and the immutable code objects
 * and strings that those frames keep alive.
 */
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "stacks/stacks.h"

/* Offsets in CPython's structures, for 64-bit builds that have the interpreter's lock. 0 where a version has none. */
typedef struct {
  int minor;
  /* In the thread state: its innermost frame, or (3.11 and 3.12) a structure that holds it at `cframe_frame`. */
  int state_frame, cframe_frame;
  /* In a frame. `owner` tells the interpreter's own from the program's. */
  int previous, code, instruction, owner;
  /* In a code object. Its size checks this row against the interpreter, and from 3.11 is where instructions start. */
  int file, function, code_bytes;
} layout;

static const layout layouts[] = {
    {9, 24, 0, 24, 32, 104, 0, 104, 112, 176},  {10, 24, 0, 24, 32, 96, 0, 104, 112, 176},
    {11, 56, 8, 48, 32, 56, 69, 112, 128, 184}, {12, 56, 0, 8, 0, 56, 70, 112, 128, 192},
    {13, 72, 0, 8, 0, 56, 70, 112, 128, 200},   {14, 72, 0, 8, 0, 56, 74, 112, 128, 208},
};
enum { OBJECT_TYPE = 8, TYPE_BYTES = 32, TYPE_DEALLOC = 48, FIRST_INTERPRETER_OWNER = 3 };
#define FIELD(type, base, offset) (*(type *)((char *)(base) + (offset)))

/* Beside the frames that are kept, room for those of imports, decorators and mpi4py itself. */
enum { MOST_WALKED = 2 * RS_LIMIT_FRAMES, MOST_CACHED = 16384, MARK_BITS = 14 };

static struct {
  const layout *layout;
  void *code_type, *(*this_thread)(void);
  void (*free_code)(void *code);
  int (*is_initialised)(void), (*line_at)(void *code, int offset);
  ptrdiff_t (*text_length)(void *text);
  uint32_t (*character_at)(void *text, ptrdiff_t index);
  /* mpi4py's folder, with its last slash. */
  char package[PATH_MAX];
} python;

/*
 * A freed code object's address is soon another's, as with each `exec`. Comparing contents on every call would cost
 * more than all else here, so the code type's destructor is wrapped: the death of one that may be in a cached stack
 * starts a new epoch, and the epoch is part of every key.
 */
static bool marks[1 << MARK_BITS];
static uint64_t epoch;

static bool *mark_of(const void *code) { return &marks[(rs_word)code * RS_GOLDEN >> (64 - MARK_BITS)]; }

static void free_code(void *code) {
  if (__atomic_exchange_n(mark_of(code), false, __ATOMIC_SEQ_CST)) __atomic_fetch_add(&epoch, 1, __ATOMIC_SEQ_CST);
  python.free_code(code);
}

#define FIND(field, name) (*(void **)&python.field = dlsym(RTLD_DEFAULT, name))

/* NULL for PyPy, a build without the lock or a version that is not in the table. */
static const layout *find_layout(void) {
  const char *(*version)(void) = (const char *(*)(void))dlsym(RTLD_DEFAULT, "Py_GetVersion");
  int minor;
  if (!version || sscanf(version(), "3.%d", &minor) != 1 || !FIND(code_type, "PyCode_Type") ||
      !FIND(this_thread, "PyGILState_GetThisThreadState") || !FIND(is_initialised, "Py_IsInitialized") ||
      !FIND(line_at, "PyCode_Addr2Line") || !FIND(text_length, "PyUnicode_GetLength") ||
      !FIND(character_at, "PyUnicode_ReadChar")) {
    return NULL;
  }
  for (const layout *row = layouts; row < layouts + sizeof layouts / sizeof *layouts; row++) {
    if (row->minor == minor && row->code_bytes == FIELD(ptrdiff_t, python.code_type, TYPE_BYTES)) return row;
  }
  return NULL;
}

bool rs_python_owns(const char *module_path) {
  static const char extension[] = "/mpi4py/MPI.";
  const char *found = strstr(module_path, extension);
  if (found && !python.package[0]) {
    snprintf(python.package, sizeof python.package, "%.*s/mpi4py/", (int)(found - module_path), module_path);
  }
  return found;
}

static void attach(void) {
  const layout *found = find_layout();
  if (!found) {
    static const char warning[] =
        "Call paths show the interpreter's C frames, since Python lines need CPython 3.9 to "
        "3.14 in a build with the global interpreter lock.";
    rs_add_text(RS_TOPIC_WARNING, warning, sizeof warning - 1);
    return;
  }
  python.free_code = FIELD(__typeof__(python.free_code), python.code_type, TYPE_DEALLOC);
  __atomic_store_n(&FIELD(__typeof__(python.free_code), python.code_type, TYPE_DEALLOC), free_code, __ATOMIC_RELEASE);
  python.layout = found;
}

/* As UTF-8, cut to fit. Bytes of a file name that Python could not decode come back as they were. */
static void copy_text(char *to, size_t room, void *text) {
  const char *last = to + room - 5;
  for (ptrdiff_t at = 0, length = python.text_length(text); at < length && to < last; at++) {
    uint32_t character = python.character_at(text, at);
    bool is_byte = character < 0x80 || (character >= 0xdc80 && character <= 0xdcff);
    int more = is_byte ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    *to++ = more ? 0xff80 >> more | character >> 6 * more : character;
    while (more--) *to++ = 0x80 | (character >> 6 * more & 0x3f);
  }
  *to = 0;
}

/* From 3.13 the interpreter calls constructors through a frame of its own, whose file is `__init__`. */
static bool is_plumbing(const char *file) {
  const char *base = strrchr(file, '/');
  return !strncmp(file, "<frozen ", 8) || !strcmp(file, "__init__") ||
         !strncmp(file, python.package, strlen(python.package)) ||
         (base && (!strcmp(base, "/rankscope.py") || !strcmp(base, "/runpy.py")));
}

/* mpi4py makes its last calls after the interpreter has gone. */
RS_ALWAYS_INLINE void *innermost_frame(const layout *at) {
  void *state = python.is_initialised() ? python.this_thread() : NULL;
  void *frame = state ? FIELD(void *, state, at->state_frame) : NULL;
  return frame && (at->minor == 11 || at->minor == 12) ? FIELD(void *, frame, at->cframe_frame) : frame;
}

RS_ALWAYS_INLINE bool is_programs(const layout *at, void *frame) {
  return !at->owner || FIELD(uint8_t, frame, at->owner) < FIRST_INTERPRETER_OWNER;
}

typedef struct {
  void *code;
  /* Bytes into the code's instructions. */
  int offset;
} place;

/* Fills in the frames that the user wrote, innermost first, and gives their number. */
static int find_places(const layout *at, void *frame, place *places) {
  char file[PATH_MAX];
  int count = 0;
  for (int walked = 0; frame && walked < MOST_WALKED; walked++, frame = FIELD(void *, frame, at->previous)) {
    /* From 3.14 the lowest bit of a reference is a tag. */
    char *code = is_programs(at, frame) ? (char *)(FIELD(rs_word, frame, at->code) & ~(rs_word)1) : NULL;
    if (!code || FIELD(void *, code, OBJECT_TYPE) != python.code_type) continue;
    __atomic_store_n(mark_of(code), true, __ATOMIC_SEQ_CST);
    copy_text(file, sizeof file, FIELD(void *, code, at->file));
    if (is_plumbing(file) || count == RS_LIMIT_FRAMES) continue;
    int offset = at->minor >= 11 ? FIELD(char *, frame, at->instruction) - code - at->code_bytes
                                 : FIELD(int, frame, at->instruction) * (at->minor == 10 ? 2 : 1);
    places[count++] = (place){code, offset};
  }
  return count;
}

static __attribute__((noinline)) rs_ref learn(rs_map *cache, uint64_t key, void *innermost) {
  char file[PATH_MAX], function[256];
  place places[RS_LIMIT_FRAMES];
  int count = find_places(python.layout, innermost, places);
  rs_ref frame = count ? 0 : rs_frame(0, rs_source_module("mpi4py", ""), 0);
  while (count--) {
    copy_text(file, sizeof file, FIELD(void *, places[count].code, python.layout->file));
    copy_text(function, sizeof function, FIELD(void *, places[count].code, python.layout->function));
    int line = python.line_at(places[count].code, places[count].offset);
    frame = rs_frame(frame, rs_source_module(file, function), line > 0 ? line : 0);
  }
  if (cache->used >= MOST_CACHED) rs_map_clear(cache);
  *rs_map_place(cache, key) = (void *)(rs_word)frame;
  return frame;
}

RS_ALWAYS_INLINE uint64_t key_of(const layout *at, void *frame) {
  uint64_t key = __atomic_load_n(&epoch, __ATOMIC_SEQ_CST) * RS_GOLDEN;
  for (int walked = 0; frame && walked < MOST_WALKED; walked++, frame = FIELD(void *, frame, at->previous)) {
    if (!is_programs(at, frame)) continue;
    /* The low half of a pointer, or an index: either tells apart the instructions of one code object. */
    key = rs_mix(key + FIELD(rs_word, frame, at->code), FIELD(uint32_t, frame, at->instruction));
  }
  return key | 1;
}

static __attribute__((noinline)) void start_thread(rs_thread *thread) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, attach);
  thread->python = rs_allocate(sizeof(rs_map));
}

rs_ref rs_python_frame(rs_thread *thread, rs_ref native) {
  if (rs_unlikely(!thread->python)) start_thread(thread);
  if (!python.layout) return native;
  void *innermost = innermost_frame(python.layout);
  uint64_t key = key_of(python.layout, innermost);
  void **known = rs_map_find(thread->python, key);
  return rs_likely(known) ? (rs_word)*known : learn(thread->python, key, innermost);
}
