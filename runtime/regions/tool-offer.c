/* Offers the library that is built from annotations/ to Kokkos and NVTX, as the tool that they should load.
 *
 * Both take the name of a tool from an environment variable. The probe answers their call of getenv, and sets no
 * variable. So it sees the user's last word on the matter, child processes inherit nothing, and the answer can depend
 * on the version that asks: each version of Kokkos warns about, aborts on or adds fences for some other answer. */
#ifndef RS_STATIC
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/symbols.h"
#include "regions/regions.h"

/* The segment of the file that holds the asked name, and so also the other constant strings of the code that asks. */
typedef struct {
  const char *name, *start;
  size_t bytes;
} constants;

static bool find_constants(const rs_elf *file, void *context) {
  constants *found = context;
  const Elf64_Phdr *segment = rs_elf_segment(file, found->name);
  if (segment) *found = (constants){found->name, (const char *)(file->bias + segment->p_vaddr), segment->p_memsz};
  return segment;
}

/* The search widens from the asked name, since the segment may also hold a gigabyte of GPU code that is not in memory. */
static bool holds(const constants *asker, const char *text) {
  size_t at = asker->name - asker->start;
  for (size_t reach = 4096; asker->start; reach *= 4) {
    size_t from = at > reach ? at - reach : 0, to = at + reach < asker->bytes ? at + reach : asker->bytes;
    if (memmem(asker->start + from, to - from, text, strlen(text))) return true;
    if (to - from == asker->bytes) break;
  }
  return false;
}

static bool names_a_kokkos_tool(void) {
  enum { MOST_BYTES = 1 << 16 };
  char *command = malloc(MOST_BYTES);
  const char *option = "kokkos-tools-";
  bool named =
      !command || memmem(command, rs_read_file("/proc/self/cmdline", command, MOST_BYTES), option, strlen(option));
  free(command);
  return named || secure_getenv("KOKKOS_TOOLS_LIBS") || secure_getenv("KOKKOS_PROFILE_LIBRARY");
}

static bool may_offer(const char *name) {
  if (!rs_setting("RANKSCOPE_OUTPUT") || rs_setting_is("RANKSCOPE_ANNOTATIONS", "0")) return false;
  constants asker = {.name = name};
  rs_visit_files(find_constants, &asker);
  if (name[0] == 'N') return holds(&asker, "InitializeInject") && !rs_find_symbol("InitializeInjectionNvtx2Preinject");
  /* Before version 3.4 a tool cannot decline fences. Compilers may cut a constant string after 16 bytes. */
  if (!holds(&asker, "kokkosp_request_") || names_a_kokkos_tool()) return false;
  /* From version 3.7 on, the older variable brings a warning. */
  return !strcmp(name, "KOKKOS_TOOLS_LIBS") || !holds(&asker, "KOKKOS_TOOLS_LIB");
}

static char tool_path[PATH_MAX];

/* The library lies beside the probe. Threads that ask at once write the same bytes. */
static bool find_tool(const rs_elf *file, void *context) {
  (void)context;
  if (!rs_elf_segment(file, tool_path)) return false;
  const char *slash = strrchr(file->path, '/');
  int folder_length = slash ? slash + 1 - file->path : 0;
  if (!tool_path[0]) snprintf(tool_path, sizeof tool_path, "%.*s" RS_ANNOTATION_LIBRARY, folder_length, file->path);
  return true;
}

static __attribute__((noinline)) char *tool_for(const char *name) {
  char *chosen = secure_getenv(name);
  int saved = errno;
  if (!chosen && may_offer(name) && rs_visit_files(find_tool, NULL) && !access(tool_path, R_OK)) chosen = tool_path;
  errno = saved;
  return chosen;
}

/* Other libraries may call getenv before the probe's constructors have run. */
static char *(*next_getenv)(const char *) = secure_getenv;

__attribute__((constructor)) static void find_next_getenv(void) {
  void *next = rs_next_symbol("getenv");
  if (next) next_getenv = (char *(*)(const char *))next;
}

RS_EXPORT char *getenv(const char *name) {
  static const char *const variables[] = {"KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY", "NVTX_INJECTION64_PATH"};
  for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
    if (name[0] == variables[i][0] && !strcmp(name, variables[i])) return tool_for(name);
  return next_getenv(name);
}
#endif
