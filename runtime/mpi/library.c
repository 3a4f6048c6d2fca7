/* Finds the loaded MPI and its functions. The probe links to no MPI, so that any process can load it. */
#include "mpi/library.h"

rs_function rs_functions[RS_FUNCTIONS];
MPI_Group rs_world_group;
rs_word rs_library_start, rs_library_bytes;

#ifdef RS_STATIC

void *rs_find_next(unsigned id, unsigned name, rs_word caller) {
  (void)id, (void)name, (void)caller;
  return NULL;
}

void *rs_library_symbol(const char *name) {
  (void)name;
  return NULL;
}

bool rs_library_matches(rs_word caller, bool explain) {
  /* Where MPI is a shared library after all, a preloaded probe would record the same calls again. */
  extern void rankscope_stand_down(void) __attribute__((weak, visibility("default")));
  if (rankscope_stand_down) rankscope_stand_down();
  (void)caller, (void)explain;
  return true;
}

#else

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#ifdef RS_GLOBALS
struct rs_globals rs_globals;
#endif

/* Lets the probe of another family see that this one is loaded too. */
RS_EXPORT const char rs_family_mark[] __asm__("rankscope_probe_" RS_FAMILY) = RS_FAMILY;

static void *library;
static const char *library_path;
static bool stood_down;

RS_EXPORT void rankscope_stand_down(void) { stood_down = true; }

/* Opens the loaded file that holds an address. While it is open, dlclose leaves the file loaded. */
static void *open_holder(const void *address, const char **path) {
  Dl_info info;
  if (!address || !dladdr(address, &info)) return NULL;
  if (path) *path = info.dli_fname;
  return dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

typedef struct {
  int skip;
  char path[4096];
} nth_object;

static int take_nth(struct dl_phdr_info *object, size_t size, void *wanted) {
  (void)size;
  nth_object *nth = wanted;
  if (!strstr(object->dlpi_name, "mpi") || nth->skip-- > 0) return 0;
  snprintf(nth->path, sizeof nth->path, "%s", object->dlpi_name);
  return 1;
}

static void *symbol_in(void *handle, const char *name) {
  void *symbol = handle ? dlsym(handle, name) : NULL;
  if (handle) dlclose(handle);
  Dl_info own, found;
  bool ours = symbol && dladdr(symbol, &found) && dladdr(&library, &own) && own.dli_fbase == found.dli_fbase;
  return ours ? NULL : symbol;
}

/* A library that a plug-in loaded with RTLD_LOCAL is not in the global scope, but is in the plug-in's. */
static void *find_symbol(const char *name, rs_word caller) {
  void *symbol = dlsym(RTLD_NEXT, name);
  if (!symbol && library) symbol = dlsym(library, name);
  if (!symbol) symbol = symbol_in(open_holder((void *)caller, NULL), name);
  for (int n = 0; !symbol; n++) {
    nth_object nth = {.skip = n};
    if (!dl_iterate_phdr(take_nth, &nth)) break;
    symbol = symbol_in(dlopen(nth.path, RTLD_LAZY | RTLD_NOLOAD), name);
  }
  return symbol;
}

void *rs_find_next(unsigned id, unsigned name, rs_word caller) {
  int saved = errno;
  void *next = find_symbol(rs_facts[id].names[name], caller);
  open_holder(next, NULL);
  dlerror();
  errno = saved;
  return rs_functions[id].next[name] = next;
}

void *rs_library_symbol(const char *name) {
  /* The global scope comes first, since a program may hold its own copy of a library's variable. */
  void *symbol = dlsym(RTLD_DEFAULT, name);
  if (!symbol && library) symbol = dlsym(library, name);
  dlerror();
  return symbol;
}

static int measure_library(struct dl_phdr_info *object, size_t size, void *inside) {
  (void)size;
  for (int i = 0; i < object->dlpi_phnum; i++) {
    rs_word start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr, bytes = object->dlpi_phdr[i].p_memsz;
    if (object->dlpi_phdr[i].p_type != PT_LOAD || (rs_word)inside - start >= bytes) continue;
    rs_library_start = start;
    rs_library_bytes = bytes;
    return 1;
  }
  return 0;
}

static const char *loaded_family(void) {
  if (strstr(library_path, "libmpi_abi")) return "abi";
  if (dlsym(library, "ompi_mpi_comm_world")) return "openmpi";
  return dlsym(library, "MPIR_Dup_fn") ? "mpich" : "other";
}

/* Looks for a function that every MPI has and that no probe wraps. A serial stub has no PMPI_ names. */
static bool find_library(rs_word caller) {
  if (library) return true;
  void *clock = find_symbol("PMPI_Wtime", caller);
  library = open_holder(clock, &library_path);
  if (library) dl_iterate_phdr(measure_library, clock);
  return library;
}

static void explain_mismatch(const char *family) {
  char mark[64];
  snprintf(mark, sizeof mark, "rankscope_probe_%s", family);
  if (dlsym(RTLD_DEFAULT, mark) || rs_launcher_rank() > 0) return;
  rs_say(
      "the probe was built for the %s family, but this program uses %s, of the %s family, so it runs unprofiled. "
      "Give rankscope that MPI's compiler wrapper with --mpicc.",
      RS_FAMILY, library_path, family);
}

bool rs_library_matches(rs_word caller, bool explain) {
  static bool matches;
  if (matches || stood_down) return !stood_down;
  int saved = errno;
  if (find_library(caller)) {
    const char *family = loaded_family();
    matches = !strcmp(family, RS_FAMILY);
    if (!matches && explain) explain_mismatch(family);
  }
#ifdef RS_GLOBALS
#define RESOLVE(name) rs_globals.name = rs_library_symbol(#name);
  if (matches) {
    RS_GLOBALS(RESOLVE)
  }
#endif
  dlerror();
  errno = saved;
  return matches;
}

#endif
