#include "base/symbols.h"

#include <string.h>

/* glibc turns the offsets in a dynamic section into addresses, unless the section is read-only, as the vDSO's is. */
static void *table_at(const rs_elf *file, const Elf64_Dyn *entry) {
  void *address = (void *)entry->d_un.d_ptr;
  return rs_elf_segment(file, address) ? address : (void *)(file->bias + entry->d_un.d_ptr);
}

static void read_dynamic_section(rs_elf *file, const Elf64_Dyn *entry) {
  for (; entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag == DT_SYMTAB) file->symbols = table_at(file, entry);
    if (entry->d_tag == DT_STRTAB) file->strings = table_at(file, entry);
    if (entry->d_tag == DT_VERSYM) file->versions = table_at(file, entry);
    if (entry->d_tag == DT_GNU_HASH) file->gnu_hash = table_at(file, entry);
    if (entry->d_tag == DT_HASH) file->sysv_hash = table_at(file, entry);
    if (entry->d_tag == DT_RELA) file->relocations[0].first = table_at(file, entry);
    if (entry->d_tag == DT_RELASZ) file->relocations[0].bytes = entry->d_un.d_val;
    if (entry->d_tag == DT_JMPREL) file->relocations[1].first = table_at(file, entry);
    if (entry->d_tag == DT_PLTRELSZ) file->relocations[1].bytes = entry->d_un.d_val;
  }
}

typedef struct {
  bool (*visit)(const rs_elf *, void *);
  void *context;
} visitor;

static int visit_file(struct dl_phdr_info *loaded, size_t size, void *context) {
  (void)size;
  const visitor *wanted = context;
  rs_elf file = {.path = loaded->dlpi_name,
                 .bias = loaded->dlpi_addr,
                 .segments = loaded->dlpi_phdr,
                 .segment_count = loaded->dlpi_phnum};
  for (unsigned i = 0; i < file.segment_count; i++)
    if (file.segments[i].p_type == PT_DYNAMIC)
      read_dynamic_section(&file, (const Elf64_Dyn *)(file.bias + file.segments[i].p_vaddr));
  return file.symbols && (file.gnu_hash || file.sysv_hash) && wanted->visit(&file, wanted->context);
}

bool rs_visit_files(bool (*visit)(const rs_elf *, void *), void *context) {
  return dl_iterate_phdr(visit_file, &(visitor){visit, context});
}

static int read_load_count(struct dl_phdr_info *loaded, size_t size, void *count) {
  (void)size;
  *(uint64_t *)count = loaded->dlpi_adds;
  return true;
}

uint64_t rs_files_ever_loaded(void) {
  uint64_t count = 0;
  dl_iterate_phdr(read_load_count, &count);
  return count;
}

const Elf64_Phdr *rs_elf_segment(const rs_elf *file, const void *address) {
  for (const Elf64_Phdr *segment = file->segments; segment < file->segments + file->segment_count; segment++)
    if (segment->p_type == PT_LOAD && (rs_word)address - file->bias - segment->p_vaddr < segment->p_memsz)
      return segment;
  return NULL;
}

/* A GNU hash table. The symbols of a bucket are consecutive, and the lowest bit of the last one's hash is set. */
typedef struct {
  uint32_t bucket_count, first_symbol;
  const uint32_t *buckets, *hashes;
} hash_table;

static hash_table hash_table_of(const rs_elf *file) {
  const uint32_t *header = file->gnu_hash, *buckets = header + 4 + 2 * header[2];
  return (hash_table){header[0], header[1], buckets, buckets + header[0]};
}

unsigned rs_elf_symbol_count(const rs_elf *file) {
  if (!file->gnu_hash) return file->sysv_hash[1];
  hash_table table = hash_table_of(file);
  uint32_t last = 0;
  for (uint32_t i = 0; i < table.bucket_count; i++)
    if (table.buckets[i] > last) last = table.buckets[i];
  if (!last) return table.first_symbol;
  while (!(table.hashes[last - table.first_symbol] & 1)) last++;
  return last + 1;
}

static bool defines(const rs_elf *file, uint32_t index, const char *name) {
  enum { OLD_VERSION = 0x8000 };
  const Elf64_Sym *symbol = &file->symbols[index];
  return symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC &&
         !(file->versions && file->versions[index] & OLD_VERSION) && !strcmp(file->strings + symbol->st_name, name);
}

Elf64_Sym *rs_elf_symbol(const rs_elf *file, const char *name) {
  if (!file->gnu_hash) {
    for (uint32_t i = 1; i < file->sysv_hash[1]; i++)
      if (defines(file, i, name)) return &file->symbols[i];
    return NULL;
  }
  hash_table table = hash_table_of(file);
  uint32_t hash = 5381;
  for (const char *letter = name; *letter; letter++) hash = hash * 33 + (unsigned char)*letter;
  for (uint32_t i = table.bucket_count ? table.buckets[hash % table.bucket_count] : 0; i; i++) {
    uint32_t stored = table.hashes[i - table.first_symbol];
    if ((stored | 1) == (hash | 1) && defines(file, i, name)) return &file->symbols[i];
    if (stored & 1) break;
  }
  return NULL;
}

void *rs_elf_address(const rs_elf *file, const char *name) {
  const Elf64_Sym *symbol = rs_elf_symbol(file, name);
  return symbol ? (void *)(file->bias + symbol->st_value) : NULL;
}

typedef struct {
  const char *name;
  /* Files are passed over until the probe's own has been. */
  bool before_probe;
  void *found;
} symbol_search;

static bool search_file(const rs_elf *file, void *context) {
  symbol_search *search = context;
  if (search->before_probe) search->before_probe = !rs_elf_segment(file, (void *)search_file);
  else search->found = rs_elf_address(file, search->name);
  return search->found;
}

static void *search_files(symbol_search search) {
  rs_visit_files(search_file, &search);
  return search.found;
}

void *rs_find_symbol(const char *name) { return search_files((symbol_search){name, false, NULL}); }
void *rs_next_symbol(const char *name) { return search_files((symbol_search){name, true, NULL}); }
