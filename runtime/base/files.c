#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/process.h"

char *rs_format_path(char *path, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(path, PATH_MAX, format, arguments);
  va_end(arguments);
  return path;
}

size_t rs_read_file(const char *path, char *text, size_t size) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
  if (file >= 0) close(file);
  if (length < 0) length = 0;
  text[length] = 0;
  return length;
}

/* At a site everything lies in a folder that only its user and the operators can enter; see store/site.c.
 * This makes its system calls directly, because the copier uses it. */
int rs_create_file(const char *path, int flags) {
  int file = syscall(SYS_openat, AT_FDCWD, path, flags | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
  if (file >= 0 && rs_at_site) syscall(SYS_fchmod, file, 0644);
  return file;
}

/* A client of a network file system can answer `access` from its cache, but never `mkdir`. */
bool rs_create_folder(const char *path) {
  if (!access(path, F_OK)) return true;
  if (mkdir(path, 0777)) return errno == EEXIST;
  if (rs_at_site) chmod(path, 0755);
  return true;
}

/* The copier uses this too. The kernel's set of signals is one word. */
bool rs_write_all(int file, const void *bytes, size_t length) {
  uint64_t raised = 1ull << (SIGPIPE - 1) | 1ull << (SIGXFSZ - 1), mask, pending;
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, &raised, &mask, sizeof mask);
  syscall(SYS_rt_sigpending, &pending, sizeof pending);
  size_t done = 0;
  for (long written; done < length; done += written < 0 ? 0 : written) {
    written = syscall(SYS_write, file, (const char *)bytes + done, length - done);
    if (written == 0) errno = EIO;
    if (written <= 0 && errno != EINTR) break;
  }
  int error = errno;
  raised &= ~pending;
  if (done < length) syscall(SYS_rt_sigtimedwait, &raised, NULL, &(struct timespec){0}, sizeof raised);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
  errno = error;
  return done == length;
}

bool rs_may_grow_to(uint64_t bytes) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) || bytes <= limit.rlim_cur) return true;
  return errno = EFBIG, false;
}

/* A kept descriptor is recognised by the signal that it would raise for asynchronous I/O, which it never does. Asking
 * `fstat` instead would make a network file system write everything out. */
enum { FIRST_MARK = 50, SELECT_LIMIT = 1024, SPARE_NUMBERS = 8 };
static int kept[RS_KEPT_COUNT];

int rs_kept_descriptor(enum rs_kept purpose) {
  return fcntl(kept[purpose], F_GETSIG) == FIRST_MARK + (int)purpose ? kept[purpose] : -1;
}

int rs_keep_descriptor(enum rs_kept purpose, int descriptor) {
  int error = errno, old = rs_kept_descriptor(purpose);
  if (old >= 0 && old != descriptor) close(old);
  struct rlimit limit;
  if (descriptor >= 0 && !getrlimit(RLIMIT_NOFILE, &limit)) {
    int lowest = limit.rlim_cur < SELECT_LIMIT + SPARE_NUMBERS ? (int)limit.rlim_cur - SPARE_NUMBERS : SELECT_LIMIT;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, lowest);
    if (moved >= 0) close(descriptor), descriptor = moved;
    fcntl(descriptor, F_SETSIG, FIRST_MARK + purpose);
  }
  errno = error;
  return kept[purpose] = descriptor;
}

void rs_close_kept_descriptors(void) {
  for (int purpose = 0; purpose < RS_KEPT_COUNT; purpose++) rs_keep_descriptor(purpose, -1);
}

static const char *cure_for(int error) {
  switch (error) {
    case EFBIG:
      return "Raise the limit on file size, `ulimit -f`.";
    case ENOSPC:
    case EDQUOT:
      return "Free some space, or choose another run folder with -o.";
    case ENOMEM:
      return "Give the ranks more memory, or lower --limit.";
    case EMFILE:
      return "Raise the limit on open files, `ulimit -n`.";
    case EBADF:
      return "The program closed the probe's descriptor; try --stage never.";
    default:
      return "With -o, choose a run folder that every host can write to, and leave it in place.";
  }
}

void rs_report_failure(enum rs_output output, const char *path, int error, const char *consequence) {
  /* Without a shared header, only the first rank of the host prints. */
  bool speaks =
      rs_header ? !(__atomic_fetch_or(&rs_header->warned, output, __ATOMIC_RELAXED) & output) : rs_local_rank() <= 0;
  if (speaks)
    rs_say("cannot write %s (%s), so %s. %s The job goes on.", path, strerror(error), consequence, cure_for(error));
}
