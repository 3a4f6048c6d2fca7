/* The programs and libraries that return addresses lie in. Names are found after the run, by path and build id. */
#include <dlfcn.h>
#include <elf.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stacks/stacks.h"

uint32_t rs_unloads;
rs_word rs_mpi4py_start, rs_mpi4py_bytes;

/* A loaded stretch of code. */
typedef struct {
  rs_word start, bytes, bias;
  rs_ref module;
  bool python, libc;
} segment;

enum { MOST_SEGMENTS = 64 };
static segment segments[MOST_SEGMENTS];
static unsigned segments_known;
static rs_map modules;

/* `facts` has all but the head, the hash and the name. */
static rs_ref module_record(rs_module_record facts, const char *name) {
  facts.hash = rs_hash(rs_hash(0, &facts, sizeof facts), name, facts.length);
  rs_lock();
  void **place = rs_map_place(&modules, facts.hash);
  rs_ref ref = (rs_word)*place;
  if (!ref) {
    rs_module_record *record = rs_record(RS_KIND_MODULE, sizeof facts + facts.length, &ref);
    facts.head = record->head;
    *record = facts;
    memcpy(record->name, name, facts.length);
    rs_commit();
    *place = (void *)(rs_word)ref;
    rs_note_hash(ref, facts.hash);
  }
  rs_unlock();
  return ref;
}

rs_ref rs_source_module(const char *file, const char *function) {
  /* Code made at run time can have endless names. */
  if (modules.used >= rs_limit(RS_LIMIT_PATHS)) return 0;
  char name[PATH_MAX + 256];
  size_t file_length = strnlen(file, PATH_MAX - 1), function_length = strnlen(function, 255);
  memcpy(name, file, file_length);
  name[file_length] = 0;
  memcpy(name + file_length + 1, function, function_length);
  return module_record((rs_module_record){.kind = RS_MODULE_SOURCE, .length = file_length + 1 + function_length}, name);
}

typedef struct {
  rs_word address;
  segment found;
  rs_module_record *facts;
  char path[PATH_MAX];
} search;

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

static int find_segment(struct dl_phdr_info *object, size_t size, void *state) {
  (void)size;
  search *wanted = state;
  const ElfW(Phdr) *first = object->dlpi_phdr, *end = first + object->dlpi_phnum;
  for (const ElfW(Phdr) *part = first; part < end; part++)
    if (part->p_type == PT_LOAD && wanted->address - (object->dlpi_addr + part->p_vaddr) < part->p_memsz)
      wanted->found = (segment){object->dlpi_addr + part->p_vaddr, part->p_memsz, object->dlpi_addr, 0, false, false};
  if (!wanted->found.bytes) return 0;
  for (const ElfW(Phdr) *part = first; part < end; part++)
    if (part->p_type == PT_NOTE)
      read_build_id((const char *)object->dlpi_addr + part->p_vaddr, part->p_memsz, part->p_align == 8 ? 8 : 4,
                    wanted->facts);
  const char *name = *object->dlpi_name ? object->dlpi_name : "/proc/self/exe";
  if (!realpath(name, wanted->path)) strncpy(wanted->path, *object->dlpi_name ? name : "program", PATH_MAX - 1);
  return 1;
}

static segment segment_of(rs_word address) {
  segment found = {0};
  rs_lock();
  for (unsigned i = 0; i < segments_known && i < MOST_SEGMENTS; i++)
    if (address - segments[i].start < segments[i].bytes) found = segments[i];
  rs_unlock();
  if (found.bytes) return found;

  /* Not on the stack, which may be a small one of a user-level thread. */
  search *wanted = rs_allocate(sizeof *wanted);
  rs_module_record facts = {.kind = RS_MODULE_BINARY};
  wanted->address = address;
  wanted->facts = &facts;
  if (dl_iterate_phdr(find_segment, wanted)) {
    struct stat file;
    if (!facts.build_id_length && !stat(wanted->path, &file)) {
      facts.file_bytes = file.st_size;
      facts.modified_at = file.st_mtim.tv_sec * 1000000000ull + file.st_mtim.tv_nsec;
    }
    facts.length = strlen(wanted->path);
    found = wanted->found;
    found.module = module_record(facts, wanted->path);
    found.libc = strstr(wanted->path, "/libc.so") || strstr(wanted->path, "/libc-2.");
    found.python = rs_python_owns(wanted->path);
    if (found.python) rs_mpi4py_start = found.start, rs_mpi4py_bytes = found.bytes;
    rs_lock();
    segments[segments_known++ % MOST_SEGMENTS] = found;
    rs_unlock();
  }
  rs_release(wanted, sizeof *wanted);
  return found;
}

bool rs_is_libc(rs_word address) { return segment_of(address).libc; }
bool rs_is_python(rs_word address) { return segment_of(address).python; }

rs_ref rs_native_frame(rs_ref caller, rs_word address) {
  segment holder = segment_of(address);
  return rs_frame(caller, holder.module, holder.module ? address - holder.bias : 0);
}

#ifndef RS_STATIC
/* Other code may be loaded where the closed library was, so all that is known by address is dropped. */
RS_EXPORT int dlclose(void *handle) {
  static int (*next)(void *);
  if (!next) next = (int (*)(void *))dlsym(RTLD_NEXT, "dlclose");
  int result = next(handle);
  if (rs_modes & RS_MODE_OFF) return result;
  rs_lock();
  segments_known = 0;
  __atomic_add_fetch(&rs_unloads, 1, __ATOMIC_RELEASE);
  rs_forget_repeats();
  for (rs_thread *thread = rs_threads; thread; thread = thread->next)
    for (size_t i = 0; i < 1 << RS_STACK_CACHE_BITS; i++)
      __atomic_store_n(&thread->recent[i], &rs_no_stack, __ATOMIC_RELAXED);
  rs_unlock();
  return result;
}
#endif
