/* Copies the host's file from memory to the run folder. Any rank may do it, so it goes on whichever of them exits. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/store.h"

/* Bytes of the file that are locked: by the rank that is copying, by all that have not entered Finalize, and by all
 * that have not left it. The kernel releases the locks of a rank that dies. */
enum { COPYING, WORKING, STAYING };
#define LONGEST_INTERVAL (60 * RS_SECOND)

static int lock_byte(int command, short type, off_t byte) {
  struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  int result;
  while ((result = fcntl(rs_store_file(), command, &lock)) && errno == EINTR) continue;
  return result ? -1 : lock.l_type;
}

static bool write_all(int copy, const char *bytes, size_t length) {
  for (ssize_t written; length > 0; bytes += written, length -= written) {
    while ((written = write(copy, bytes, length)) < 0 && errno == EINTR) continue;
    if (written <= 0) return false;
  }
  return true;
}

/* Not through a mapping: UCX puts its own code into mmap and munmap, which the probe's thread should not run. */
static bool copy_all(int copy) {
  static char bytes[32 << 10];
  for (off_t at = 0;;) {
    ssize_t length = pread(rs_store_file(), bytes, sizeof bytes, at);
    if (length <= 0) return !length;
    if (!write_all(copy, bytes, length)) return false;
    at += length;
  }
}

static bool write_copy(const char *temporary) {
  int copy = open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
  bool written = copy >= 0 && copy_all(copy);
  int error = errno;
  /* A network file system may not say that it is full until the file is closed. */
  if (copy >= 0 && close(copy) && written) return false;
  errno = error;
  return written;
}

/* The interval is about a fifth of the time that the job has run, so short and long jobs lose a like share. */
static void copy_now(void) {
  uint64_t interval = rs_header->copy_interval ? rs_header->copy_interval * 5 / 4 : RS_SECOND;
  rs_header->copy_interval = interval < LONGEST_INTERVAL ? interval : LONGEST_INTERVAL;
  uint64_t due = rs_nanoseconds(CLOCK_MONOTONIC) + rs_header->copy_interval;
  __atomic_store_n(&rs_header->copy_due, due - RS_PROCESS_HEARTBEAT_MILLISECONDS * 1000000, __ATOMIC_SEQ_CST);
  rs_header->copied_at = rs_nanoseconds(CLOCK_REALTIME);
  char temporary[PATH_MAX + 8];
  snprintf(temporary, sizeof temporary, "%s.part", rs_store_path());
  if (write_copy(temporary) && !rename(temporary, rs_store_path())) return;
  rs_warn_once("cannot copy the profile to the run folder", errno);
  unlink(temporary);
}

static bool is_due(void) {
  return rs_nanoseconds(CLOCK_MONOTONIC) >= __atomic_load_n(&rs_header->copy_due, __ATOMIC_SEQ_CST);
}

/* The file lock keeps out other ranks, and the mutex this rank's other threads. The mutex refuses a signal handler
 * that calls exit or MPI_Abort in the middle of its own thread's copy. */
static void copy_if_due(int locking) {
  static pthread_mutex_t copying = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
  if (pthread_mutex_lock(&copying)) return;
  if (lock_byte(locking, F_WRLCK, COPYING) >= 0) {
    if (is_due()) copy_now();
    lock_byte(F_SETLK, F_UNLCK, COPYING);
  }
  pthread_mutex_unlock(&copying);
}

void rs_copy_if_due(void) {
  if (rs_header->staged && is_due()) copy_if_due(F_SETLK);
}

static void make_due(void) { __atomic_store_n(&rs_header->copy_due, 0, __ATOMIC_SEQ_CST); }

/* Returns once a copy has been made that began after this call. Of many ranks that ask at once, few make one. */
static void insist_on_copy(void) {
  make_due();
  copy_if_due(F_SETLKW);
}

/* `staged` is the number in the name. It is above 1 only where some ranks of a host could not meet the others. */
static void name_copy(const char *folder, char *path, size_t size, unsigned number) {
  if (number == 1) snprintf(path, size, "%s/%s.host", folder, rs_host_name());
  else snprintf(path, size, "%s/%s.%u.host", folder, rs_host_name(), number);
}

static bool claim_name(const char *folder, char *path, size_t size) {
  for (unsigned number = 1;; number++) {
    name_copy(folder, path, size, number);
    int claim = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (claim < 0 && errno == EEXIST) continue;
    if (claim < 0) return false;
    rs_header->staged = number;
    /* Until the first copy, readers find a header with no ranks. If this fails, so will that copy, which says so. */
    write_all(claim, (const char *)rs_header, rs_header->header_bytes);
    close(claim);
    return true;
  }
}

bool rs_staging_start(const char *folder, char *path, size_t size) {
  if (lock_byte(F_SETLKW, F_WRLCK, COPYING) < 0) return false;
  bool named = rs_header->staged || claim_name(folder, path, size);
  int error = errno;
  if (named) name_copy(folder, path, size, rs_header->staged);
  lock_byte(F_SETLK, F_UNLCK, COPYING);
  lock_byte(F_SETLK, F_RDLCK, WORKING);
  lock_byte(F_SETLK, F_RDLCK, STAYING);
  errno = error;
  return named;
}

void rs_store_initialised(void) {
  uint32_t initialised = __atomic_add_fetch(&rs_header->initialised, 1, __ATOMIC_ACQ_REL);
  if (rs_header->staged && initialised == __atomic_load_n(&rs_header->attached, __ATOMIC_ACQUIRE)) insist_on_copy();
}

/* Gives up this rank's share of a lock, and tells whether it was the last. */
static bool is_last(off_t byte) {
  lock_byte(F_SETLK, F_UNLCK, byte);
  return lock_byte(F_GETLK, F_WRLCK, byte) == F_UNLCK;
}

/* Once any rank is through Finalize it may exit with an error, and the launcher kill the rest before they can copy. */
void rs_store_finalizing(void) {
  int saved = errno;
  if (rs_header->staged && is_last(WORKING)) insist_on_copy();
  errno = saved;
}

void rs_store_leave(bool urgent) {
  struct stat facts;
  if (!rs_header->staged) {
    bool removed = !fstat(rs_store_file(), &facts) && !facts.st_nlink;
    if (removed) rs_warn_once("the profile is lost, since its folder was removed", ENOENT);
  } else if (is_last(STAYING) || urgent) {
    insist_on_copy();
  } else {
    make_due();
  }
}
