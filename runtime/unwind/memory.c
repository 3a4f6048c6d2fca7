/* Reads memory through the kernel. A sample may interrupt any instruction, so no pointer that it finds can be trusted.
 */
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "unwind/unwind.h"

bool rs_copy_safely(void *to, rs_word from, size_t bytes) {
  /* The process's own id would stop working when its main thread exits. */
  static __thread pid_t self __attribute__((tls_model("initial-exec")));
  if (!self) self = syscall(SYS_gettid);
  struct iovec here = {to, bytes}, there = {(void *)from, bytes};
  return syscall(SYS_process_vm_readv, (long)self, &here, 1L, &there, 1L, 0L) == (long)bytes;
}

void rs_start_reading(rs_copied_page *page, unsigned most_copies) {
  page->start = 0;
  page->copies_left = most_copies;
}

bool rs_read_safely(void *memory, rs_word address, rs_word *value) {
  rs_copied_page *page = memory;
  rs_word start = address & -(rs_word)RS_COPIED_PAGE_BYTES;
  if (!start) return false;
  if (start != page->start) {
    if (!page->copies_left) return false;
    page->copies_left--;
    page->start = rs_copy_safely(page->words, start, sizeof page->words) ? start : 0;
    if (!page->start) return false;
  }
  *value = page->words[(address - start) / sizeof(rs_word)];
  return true;
}
