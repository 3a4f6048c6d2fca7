/* Puts the wrappers between a program and its MPI library.
 *
 * The probe exports no MPI function, since programs test for symbols to learn which MPI they have. It changes the
 * library's own table of dynamic symbols in memory instead. Say that libmpi.so defines MPI_Send at 0x7000:
 *
 *   1. `rs_functions[RS_ID_Send].next[RS_NAME_MPI]` is set to 0x7000, for the wrapper to call.
 *   2. The value of the symbol MPI_Send in libmpi.so is changed to the wrapper's address. Whatever looks the name up
 *      from now on gets the wrapper: lazy binding, dlsym on any handle, a library opened with RTLD_DEEPBIND.
 *   3. Files that were loaded together with libmpi.so may already hold 0x7000, in their global offset table or in an
 *      initialized function pointer. Their relocations say where, and those words are changed too.
 *
 * Where several files define a name, such as a PMPI tool and the library, the wrapper goes in front of the first. */
#ifndef RS_STATIC
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "mpi/intercept.h"

static int compare_with_name(const void *name, const void *element) {
  const rs_wrapper *wrapper = element;
  return strcmp(name, rs_facts[wrapper->id].names[wrapper->name]);
}

/* Fortran compilers spell mpi_send_ also as MPI_SEND, mpi_send and mpi_send__. Those have the same wrapper. */
static const rs_wrapper *wrapper_named(const char *name) {
  if (strncmp(name, "MPI", 3) && strncmp(name, "PMPI", 4) && strncmp(name, "mpi", 3)) return NULL;
  const rs_wrapper *exact = bsearch(name, rs_wrappers, rs_wrapper_count, sizeof *rs_wrappers, compare_with_name);
  char usual[80];
  size_t length = strlen(name);
  if (exact || length + 2 > sizeof usual) return exact;
  while (name[length - 1] == '_') length--;
  for (size_t i = 0; i < length; i++) usual[i] = name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i];
  strcpy(usual + length, "_");
  return bsearch(usual, rs_wrappers, rs_wrapper_count, sizeof *rs_wrappers, compare_with_name);
}

/* The wrapper that may stand in for the function at `address`, which has this name, or NULL. */
static void *replacement(const char *name, const void *address) {
  const rs_wrapper *wrapper = wrapper_named(name);
  if (!wrapper || !address) return NULL;
  void *const *next = rs_functions[wrapper->id].next;
  if (next[wrapper->name] == address) return wrapper->code;
  /* A tool has the wrapper of MPI_Send. Who goes past the tool to the library's MPI_Send gets that of PMPI_Send. */
  if (wrapper->name != RS_NAME_MPI || next[RS_NAME_PMPI] != address) return NULL;
  return wrapper_named(rs_facts[wrapper->id].names[RS_NAME_PMPI])->code;
}

bool rs_is_mpi_layer(const rs_elf *file) {
  const Elf64_Sym *end = file->symbols + rs_elf_symbol_count(file), *symbol = file->symbols;
  while (symbol < end && (symbol->st_shndx != SHN_UNDEF || !strcasestr(file->strings + symbol->st_name, "mpi_")))
    symbol++;
  if (symbol == end || rs_is_mpi_library(file)) return false;
  for (symbol = file->symbols; symbol < end; symbol++)
    if (symbol->st_shndx != SHN_UNDEF && wrapper_named(file->strings + symbol->st_name)) return true;
  return false;
}

static rs_word page_of(rs_word address) { return address & -(rs_word)getpagesize(); }

/* Allows writing to the file's table of symbols, or gives it back the protection that the loader chose. */
static bool unprotect_symbols(const rs_elf *file, bool writable) {
  Elf64_Word flags = rs_elf_segment(file, file->symbols)->p_flags;
  int protection = PROT_READ | (flags & PF_X ? PROT_EXEC : 0) | (writable ? PROT_WRITE : 0);
  rs_word start = page_of((rs_word)file->symbols), end = (rs_word)(file->symbols + rs_elf_symbol_count(file));
  return flags & PF_W || !mprotect((void *)start, end - start, protection);
}

/* The same for the data that the loader has made read-only after relocating it. */
static bool unprotect_relocated(const rs_elf *file, bool writable) {
  for (const Elf64_Phdr *segment = file->segments; segment < file->segments + file->segment_count; segment++) {
    if (segment->p_type != PT_GNU_RELRO) continue;
    rs_word first = file->bias + segment->p_vaddr, start = page_of(first), end = page_of(first + segment->p_memsz);
    if (mprotect((void *)start, end - start, PROT_READ | (writable ? PROT_WRITE : 0))) return false;
  }
  return true;
}

static void point_symbol_at(const rs_elf *file, Elf64_Sym *symbol, void *code) {
  symbol->st_value = (rs_word)code - file->bias;
  /* On POWER the upper bits give the offset of a second entry point, which holds only for the original function. */
  symbol->st_other = ELF64_ST_VISIBILITY(symbol->st_other);
}

void rs_redirect_symbol(const rs_elf *file, Elf64_Sym *symbol, void *code) {
  if (!unprotect_symbols(file, true)) return;
  point_symbol_at(file, symbol, code);
  unprotect_symbols(file, false);
}

typedef struct {
  const rs_elf *library;
  bool only_lifecycle;
  /* For each wrapper, whether a file earlier in the order of loading defines its name. */
  bool assigned[RS_FUNCTIONS * RS_NAMES];
} redirection;

/* Step 1. A symbol that points outside its file has been redirected before, and its wrapper keeps its `next`. */
static void assign_wrappers(const rs_elf *file, redirection *state) {
  for (size_t i = 0; i < rs_wrapper_count; i++) {
    const rs_wrapper *wrapper = &rs_wrappers[i];
    const rs_function_facts *facts = &rs_facts[wrapper->id];
    if (state->assigned[i] || (state->only_lifecycle && !(facts->traits & RS_TRAIT_LIFECYCLE))) continue;
    void *address = rs_elf_address(file, facts->names[wrapper->name]);
    state->assigned[i] = address;
    if (address && rs_elf_segment(file, address)) rs_functions[wrapper->id].next[wrapper->name] = address;
  }
}

/* Steps 1 and 2. Like `redirect_references`, it returns true to end the visit if it has failed. */
static bool redirect_definitions(const rs_elf *file, void *context) {
  redirection *state = context;
  if (file->symbols != state->library->symbols && !rs_is_mpi_layer(file)) return false;
  assign_wrappers(file, state);
  if (!unprotect_symbols(file, true)) return true;
  for (Elf64_Sym *symbol = file->symbols, *end = symbol + rs_elf_symbol_count(file); symbol < end; symbol++) {
    if (symbol->st_shndx == SHN_UNDEF) continue;
    void *code = replacement(file->strings + symbol->st_name, (void *)(file->bias + symbol->st_value));
    if (code) point_symbol_at(file, symbol, code);
  }
  return !unprotect_symbols(file, false);
}

/* Step 3. The type of a relocation does not matter: it is enough that its word holds the function's address. */
static bool redirect_references(const rs_elf *file, void *context) {
  (void)context;
  bool writable = false;
  for (int table = 0; table < 2; table++) {
    for (size_t i = 0; i < file->relocations[table].bytes / sizeof(Elf64_Rela); i++) {
      const Elf64_Rela *relocation = &file->relocations[table].first[i];
      const char *name = file->strings + file->symbols[ELF64_R_SYM(relocation->r_info)].st_name;
      void *word = (void *)(file->bias + relocation->r_offset), *address;
      if (!ELF64_R_SYM(relocation->r_info) || !wrapper_named(name)) continue;
      memcpy(&address, word, sizeof address);
      void *code = replacement(name, address);
      if (!code || !(rs_elf_segment(file, word)->p_flags & PF_W)) continue;
      if (!writable && !(writable = unprotect_relocated(file, true))) return true;
      memcpy(word, &code, sizeof code);
    }
  }
  return writable && !unprotect_relocated(file, false);
}

bool rs_redirect_mpi(const rs_elf *library, bool only_lifecycle) {
  redirection state = {.library = library, .only_lifecycle = only_lifecycle};
  return !rs_visit_files(redirect_definitions, &state) && !rs_visit_files(redirect_references, NULL);
}
#endif
