/* The dynamic symbols of the program and its loaded libraries, read from their ELF tables in memory.
 *
 * The probe uses these functions in place of dlsym and dladdr, because every call of those discards the message that
 * the program's next dlerror() would have returned. */
#pragma once
#include <link.h>

#include "base/base.h"

#pragma GCC visibility push(hidden)

/* One loaded ELF file. The pointers are valid until the file is unloaded. */
typedef struct {
  /* Empty for the program itself. */
  const char *path;
  /* What the loader has added to the addresses in the file. */
  rs_word bias;
  const Elf64_Phdr *segments;
  unsigned segment_count;
  Elf64_Sym *symbols;
  const char *strings;
  const uint16_t *versions;
  const uint32_t *gnu_hash, *sysv_hash;
  /* The relocations of data, and those of the procedure linkage table. */
  struct {
    const Elf64_Rela *first;
    size_t bytes;
  } relocations[2];
} rs_elf;

/* Calls `visit` for each loaded file that has dynamic symbols, in the order of loading, until it returns true. Returns
 * whether it did. No file is unloaded in the meantime. */
bool rs_visit_files(bool (*visit)(const rs_elf *file, void *context), void *context);
/* How many files the process has loaded so far, including those that it has unloaded again. */
uint64_t rs_files_ever_loaded(void);

/* The loadable segment of the file that holds an address, or NULL. */
const Elf64_Phdr *rs_elf_segment(const rs_elf *file, const void *address);
unsigned rs_elf_symbol_count(const rs_elf *file);
/* The file's definition of a name, in its default version, or NULL. */
Elf64_Sym *rs_elf_symbol(const rs_elf *file, const char *name);
/* The address of that definition, or NULL. */
void *rs_elf_address(const rs_elf *file, const char *name);

/* The first definition of a name in any loaded file, like dlsym(RTLD_DEFAULT), or NULL. Unlike dlsym, this also sees
 * files that were opened with RTLD_LOCAL, and does not see indirect functions, such as glibc's memcpy. */
void *rs_find_symbol(const char *name);
/* The same for the files that were loaded after the probe, like dlsym(RTLD_NEXT). */
void *rs_next_symbol(const char *name);

#pragma GCC visibility pop
