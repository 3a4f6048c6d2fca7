/* Finds the kernel's coarse clock in memory. Reading it there is free, while `clock_gettime` would take a third as long
 * as the cycle counter. The kernel keeps it in the first page of the mapping [vvar], at a place that depends on its
 * version, so that page is searched for the value which `clock_gettime` gives. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/base.h"

const volatile uint64_t *rs_coarse_words;
uint64_t rs_coarse_nanoseconds;

static const uint64_t *find_kernel_page(void) {
  FILE *mappings = fopen("/proc/self/maps", "re");
  char line[256];
  unsigned long start = 0;
  while (mappings && !start && fgets(line, sizeof line, mappings))
    if (strstr(line, " [vvar]\n")) sscanf(line, "%lx-", &start);
  if (mappings) fclose(mappings);
  /* This call changes nothing. It fails with EINVAL if the kernel could read the page, and else with EFAULT. */
  bool readable = start && syscall(SYS_rt_sigprocmask, -1L, start, NULL, sizeof(uint64_t)) && errno == EINVAL;
  return readable ? (const uint64_t *)start : NULL;
}

static const uint64_t *search(const volatile uint64_t *page) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  for (size_t at = 0; at < 4096 / sizeof *page - 1; at++)
    if (page[at] == (uint64_t)now.tv_sec && page[at + 1] == (uint64_t)now.tv_nsec) return (const uint64_t *)page + at;
  return NULL;
}

void rs_find_coarse_clock(void) {
  /* Valgrind does not know the kernel's page, and would report an error for each look at it. */
  if (rs_under_valgrind()) return;
  struct timespec step;
  const uint64_t *page = clock_getres(CLOCK_MONOTONIC_COARSE, &step) ? NULL : find_kernel_page();
  if (!page) return;
  rs_coarse_nanoseconds = step.tv_nsec;
  /* The clock may move during the first search. */
  if (!(rs_coarse_words = search(page))) rs_coarse_words = search(page);
}
