/* Notices when the process loads an MPI library, and decides whether this probe is the one to wrap it. The probe links
 * to no MPI, so any process can load it. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/intercept.h"

rs_function rs_functions[RS_FUNCTIONS];
MPI_Group rs_world_group;
rs_word rs_library_start, rs_library_bytes;

#ifdef RS_STATIC

void *rs_library_symbol(const char *name) {
  (void)name;
  return NULL;
}

bool rs_library_matches(bool explain) {
  /* Where MPI is a shared library after all, a preloaded probe would record the same calls again. */
  extern void rankscope_stand_down(void) __attribute__((weak, visibility("default")));
  if (rankscope_stand_down) rankscope_stand_down();
  (void)explain;
  return true;
}

#else

#ifdef RS_GLOBALS
struct rs_globals rs_globals;
#endif

/* Lets the probe of another family see that this one is loaded too. */
RS_EXPORT const char rs_family_mark[] __asm__("rankscope_probe_" RS_FAMILY) = RS_FAMILY;

/* The program's own file, and the MPI library that this probe has wrapped. */
static rs_elf program, library;
static bool matches, stood_down;

RS_EXPORT void rankscope_stand_down(void) {
  stood_down = true;
  void (*next_probe)(void) = (void (*)(void))rs_next_symbol("rankscope_stand_down");
  if (next_probe) next_probe();
}

void *rs_library_symbol(const char *name) {
  /* A program may hold its own copy of a library's variable, which the library then uses too. */
  void *copy = rs_elf_address(&program, name);
  return copy ? copy : rs_elf_address(&library, name);
}

static const char *family_of(const rs_elf *file) {
  if (strstr(file->path, "libmpi_abi")) return "abi";
  if (rs_elf_symbol(file, "ompi_mpi_comm_world")) return "openmpi";
  return rs_elf_symbol(file, "MPIR_Dup_fn") ? "mpich" : "other";
}

static bool is_own_family(const rs_elf *file) { return !strcmp(family_of(file), RS_FAMILY); }

bool rs_library_matches(bool explain) {
  if (stood_down || matches) return !stood_down;
  if (explain && rs_launcher_rank() <= 0)
    rs_say(
        "the probe was built for the %s family, but this program uses %s, of the %s family, so it runs unprofiled. "
        "Give rankscope that MPI's compiler wrapper with --mpicc.",
        RS_FAMILY, library.path, family_of(&library));
  return false;
}

/* Chooses the first MPI library of the probe's family, or else the first of any. A library of the standard ABI may be
 * built on one of another family, whose functions the program then does not call itself. */
static bool choose_library(const rs_elf *file, void *context) {
  rs_elf *chosen = context;
  if (!rs_is_mpi_library(file)) return false;
  if (!chosen->symbols || is_own_family(file)) *chosen = *file;
  return is_own_family(file) || !strcmp(family_of(file), "abi");
}

/* Several probes may be preloaded. A library is left to one of its own family, and to one that has wrapped it already.
 */
static bool is_left_to_another_probe(const rs_elf *file) {
  char mark[64];
  snprintf(mark, sizeof mark, "rankscope_probe_%s", family_of(file));
  if (!is_own_family(file) && rs_find_symbol(mark)) return true;
  return file->symbols != library.symbols && !rs_elf_segment(file, rs_elf_address(file, "PMPI_Init"));
}

/* Of a library of another family only MPI_Init and its like are wrapped, so that `rs_library_matches` can explain. */
static void wrap_library(void) {
  rs_elf chosen = {0};
  rs_visit_files(choose_library, &chosen);
  if (!chosen.symbols || stood_down || is_left_to_another_probe(&chosen)) return;
  library = chosen;
  matches = is_own_family(&library);
  const Elf64_Phdr *code = rs_elf_segment(&library, rs_elf_address(&library, "PMPI_Wtime"));
  rs_library_start = library.bias + code->p_vaddr;
  rs_library_bytes = code->p_memsz;
#ifdef RS_GLOBALS
#define RESOLVE(name) rs_globals.name = rs_library_symbol(#name);
  RS_GLOBALS(RESOLVE)
#endif
  if (rs_redirect_mpi(&library, !matches)) return;
  stood_down = true;
  if (rs_setting("RANKSCOPE_OUTPUT") && rs_launcher_rank() <= 0)
    rs_say(
        "the system does not let the probe intercept the MPI calls of %s (mprotect: %m), so the program runs "
        "unprofiled.",
        library.path);
}

static bool count_file(const rs_elf *file, void *count) {
  if (!(*(int64_t *)count)++) program = *file;
  return false;
}

static bool brings_mpi_functions(const rs_elf *file, void *to_skip) {
  return (*(int64_t *)to_skip)-- <= 0 && (rs_is_mpi_library(file) || rs_is_mpi_layer(file));
}

/* Looks at the files that have been loaded since the last call, which are the last in the loader's list. */
static void notice_new_files(void) {
  static uint64_t noticed;
  int64_t added = rs_files_ever_loaded() - noticed, count = 0;
  if (!added) return;
  noticed += added;
  int saved = errno;
  rs_visit_files(count_file, &count);
  if (!rs_opted_out() && rs_visit_files(brings_mpi_functions, &(int64_t){count - added})) wrap_library();
  errno = saved;
}

static void (*next_start_hook)(void);

/* The start-up code that the compiler links into every program and library calls __gmon_start__, which is meant for
 * gprof, if anything defines it. The first such call comes when the loader has relocated all the files of a program or
 * of one dlopen, and has run none of their code. So this is how the probe hears of an MPI that is loaded late, without
 * wrapping dlopen, which searches for libraries according to who calls it. The loader makes one such call at a time. */
static void start_hook(void) {
  static bool looked;
  notice_new_files();
  if (!looked) next_start_hook = (void (*)(void))rs_next_symbol("__gmon_start__");
  looked = true;
  if (next_start_hook) next_start_hook();
}
RS_EXPORT void __gmon_start__(void) __attribute__((alias("start_hook")));

/* A program that was built with -pg has its own __gmon_start__, which has done its work by now. */
__attribute__((constructor)) static void take_start_hook(void) {
  notice_new_files();
  Elf64_Sym *own = rs_elf_symbol(&program, "__gmon_start__");
  if (own) rs_redirect_symbol(&program, own, (void *)start_hook);
}

#endif
