/* The modules of the process, and a table of where their code is loaded that a signal handler can search. */
#include <elf.h>
#include <limits.h>
#include <link.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "unwind/unwind.h"

enum { MOST_MODULES = 65536, MOST_SEGMENTS = 4096 };

rs_module *rs_modules[MOST_MODULES];
uint32_t rs_unloads;
rs_word rs_mpi4py_start, rs_mpi4py_bytes;

uint32_t rs_add_module(const rs_module_record *facts, const char *name, uint32_t traits) {
  static rs_map numbers;
  static uint32_t count;
  uint64_t hash = rs_hash(rs_hash(0, facts, sizeof *facts), name, facts->length);
  rs_lock();
  uint32_t number = (rs_word)rs_map_get(&numbers, hash);
  if (!number && count + 1 < MOST_MODULES) {
    rs_module *module = rs_allocate(sizeof *module + facts->length + 1);
    module->hash = hash;
    module->traits = traits;
    module->facts = *facts;
    memcpy(module + 1, name, facts->length);
    rs_modules[number = ++count] = module;
    *rs_map_place(&numbers, hash) = (void *)(rs_word)number;
  }
  rs_unlock();
  return number;
}

/* ---- The table of segments, sorted by address ---- */

static rs_code segments[MOST_SEGMENTS];
static unsigned segment_count;
/* Odd while the table is being changed. A search is valid if this was even, and the same, before and after it. */
static uint32_t version;

bool rs_find_code(rs_word address, rs_code *found) {
  uint32_t before = __atomic_load_n(&version, __ATOMIC_ACQUIRE);
  unsigned low = 0, high = segment_count;
  while (low < high) {
    unsigned middle = (low + high) / 2;
    if (segments[middle].start <= address) low = middle + 1;
    else high = middle;
  }
  if (!low || address >= segments[low - 1].end) return false;
  *found = segments[low - 1];
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  return before % 2 == 0 && before == __atomic_load_n(&version, __ATOMIC_RELAXED);
}

uint32_t rs_traits_at(rs_word address) {
  rs_code code;
  return rs_find_code(address, &code) ? rs_modules[code.module]->traits : 0;
}

/* The threads that are reading loaded code or its unwind tables, and those that are in dlclose. */
static int readers, unloaders;

void rs_end_reading_code(void) { __atomic_sub_fetch(&readers, 1, __ATOMIC_SEQ_CST); }

bool rs_begin_reading_code(void) {
  __atomic_add_fetch(&readers, 1, __ATOMIC_SEQ_CST);
  if (!__atomic_load_n(&unloaders, __ATOMIC_SEQ_CST)) return true;
  rs_end_reading_code();
  return false;
}

void rs_forget_code_readers(void) { readers = 0; }

void rs_begin_unloading(void) {
  __atomic_add_fetch(&unloaders, 1, __ATOMIC_SEQ_CST);
  while (__atomic_load_n(&readers, __ATOMIC_SEQ_CST)) sched_yield();
}

void rs_end_unloading(void) { __atomic_sub_fetch(&unloaders, 1, __ATOMIC_SEQ_CST); }

static void insert_segment(rs_code segment) {
  if (segment_count == MOST_SEGMENTS) return;
  unsigned at = segment_count++;
  for (; at && segments[at - 1].start > segment.start; at--) segments[at] = segments[at - 1];
  segments[at] = segment;
}

/* ---- Describing a loaded file ---- */

static void read_build_id(const char *notes, size_t bytes, size_t alignment, rs_module_record *facts) {
  for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= bytes;) {
    const ElfW(Nhdr) *note = (const void *)(notes + at);
    size_t value = (at + sizeof *note + note->n_namesz + alignment - 1) & -alignment;
    if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && !memcmp(note + 1, "GNU", 4)) {
      facts->build_id_length = note->n_descsz < sizeof facts->build_id ? note->n_descsz : sizeof facts->build_id;
      memcpy(facts->build_id, notes + value, facts->build_id_length);
    }
    at = (value + note->n_descsz + alignment - 1) & -alignment;
  }
}

/* The loader gives the program itself no name. */
static const char *program_path(void) {
  static char path[PATH_MAX];
  if (!*path && readlink("/proc/self/exe", path, sizeof path - 1) <= 0) strcpy(path, "program");
  return path;
}

static bool starts_with(const char *text, const char *start) { return !strncmp(text, start, strlen(start)); }

static uint32_t traits_of(const char *path) {
  const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
  if (starts_with(name, "libc.so") || starts_with(name, "libc-2.") || starts_with(name, "libpthread"))
    return RS_CODE_LIBC;
  if (starts_with(name, "python3") || starts_with(name, "libpython3")) return RS_CODE_INTERPRETER;
  if (starts_with(name, "linux-vdso")) return RS_CODE_KERNEL;
  static const char *const openmp[] = {"libgomp", "libomp.", "libomp-", "libomp5", "libiomp", "libnvomp", "libcraymp"};
  for (size_t at = 0; at < sizeof openmp / sizeof *openmp; at++)
    if (starts_with(name, openmp[at])) return RS_CODE_OPENMP;
  return strstr(path, "/mpi4py/MPI.") ? RS_CODE_MPI4PY : 0;
}

/* .eh_frame_hdr begins with its version and three encodings. The bytes that `index_mark` keeps follow those. */
enum { INDEX_MARK_OFFSET = 4 };

static int add_file(struct dl_phdr_info *file, size_t size, void *nothing) {
  (void)size, (void)nothing;
  const char *path = *file->dlpi_name ? file->dlpi_name : program_path();
  rs_module_record facts = {.kind = RS_MODULE_BINARY, .length = strnlen(path, PATH_MAX - 1)};
  rs_code code = {.bias = file->dlpi_addr};
  uint32_t traits = traits_of(path);
  const ElfW(Phdr) *first = file->dlpi_phdr, *end = first + file->dlpi_phnum;
  for (const ElfW(Phdr) *part = first; part < end; part++) {
    const char *start = (const char *)code.bias + part->p_vaddr;
    if (part->p_type == PT_NOTE) read_build_id(start, part->p_memsz, part->p_align == 8 ? 8 : 4, &facts);
    if (part->p_type == PT_GNU_EH_FRAME && part->p_memsz >= INDEX_MARK_OFFSET + sizeof code.index_mark)
      code.index = (const uint8_t *)start;
    /* The file that holds this very function is the probe. */
    if (part->p_type == PT_LOAD && (rs_word)add_file - (rs_word)start < part->p_memsz) traits = RS_CODE_PROBE;
  }
  if (code.index) memcpy(&code.index_mark, code.index + INDEX_MARK_OFFSET, sizeof code.index_mark);
  struct stat on_disk;
  if (!facts.build_id_length && !stat(path, &on_disk)) {
    facts.file_bytes = on_disk.st_size;
    facts.modified_at = on_disk.st_mtim.tv_sec * 1000000000ull + on_disk.st_mtim.tv_nsec;
  }
  code.module = rs_add_module(&facts, path, traits);
  for (const ElfW(Phdr) *part = first; part < end && code.module; part++) {
    if (part->p_type != PT_LOAD || !(part->p_flags & PF_X)) continue;
    code.start = code.bias + part->p_vaddr;
    code.end = code.start + part->p_memsz;
    insert_segment(code);
    if (traits & RS_CODE_MPI4PY) rs_mpi4py_start = code.start, rs_mpi4py_bytes = part->p_memsz;
  }
  return 0;
}

/* Runs with the loader's lock held, which keeps other updates out. The loader counts its loads and unloads. */
static int update_if_changed(struct dl_phdr_info *file, size_t size, void *changed) {
  static unsigned long long loads, unloads;
  (void)size;
  if (segment_count && file->dlpi_adds == loads && file->dlpi_subs == unloads) return 1;
  __atomic_add_fetch(&version, 1, __ATOMIC_SEQ_CST);
  if (file->dlpi_subs != unloads) __atomic_add_fetch(&rs_unloads, 1, __ATOMIC_SEQ_CST);
  loads = file->dlpi_adds;
  unloads = file->dlpi_subs;
  segment_count = 0;
  dl_iterate_phdr(add_file, NULL);
  __atomic_add_fetch(&version, 1, __ATOMIC_SEQ_CST);
  return *(bool *)changed = true;
}

bool rs_update_code(void) {
  bool changed = false;
  dl_iterate_phdr(update_if_changed, &changed);
  return changed;
}
