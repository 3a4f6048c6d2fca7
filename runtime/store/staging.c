/* Copies a staged file from the host's memory to the run folder.
 *
 * The copier makes the regular copies, and a final one if the ranks die. The ranks copy at the moments that they cannot
 * leave to it, since a batch system may kill it along with them: after Init, around Finalize, and in MPI_Abort or exit.
 * What the copier runs here makes its system calls directly; copier.c says why. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "store/store.h"

#define LONGEST_INTERVAL (60 * RS_SECOND)
/* The ranks take a copy over when it is this late. */
#define OVERDUE RS_SECOND
/* F_ADD_SEALS and F_SEAL_WRITE, which older C libraries do not define. */
enum { ADD_SEALS = 1033, SEAL_WRITE = 8 };

static char temporary[PATH_MAX];

static uint64_t now(clockid_t clock) {
  struct timespec time;
  syscall(SYS_clock_gettime, clock, &time);
  return time.tv_sec * RS_SECOND + time.tv_nsec;
}

/* The header comes from `rs_header`. The rest is not read through a mapping, since UCX puts its own code into mmap. */
static bool copy_contents(int file, int copy) {
  static char bytes[32 << 10];
  if (!rs_write_all(copy, rs_header, rs_header->header_bytes)) return false;
  for (off_t at = rs_header->header_bytes;;) {
    long length = syscall(SYS_pread64, file, bytes, sizeof bytes, at);
    if (length <= 0) return !length;
    if (!rs_write_all(copy, bytes, length)) return false;
    at += length;
  }
}

/* Replaces the copy in the run folder. Gives 0 or an errno.
 * The interval is about a fifth of the time that the job has run, so a host that fails loses a like share of any job.
 */
static int copy_now(int file) {
  uint64_t interval = rs_header->copy_interval ? rs_header->copy_interval * 5 / 4 : RS_SECOND;
  rs_header->copy_interval = interval < LONGEST_INTERVAL ? interval : LONGEST_INTERVAL;
  uint64_t due = now(CLOCK_MONOTONIC) + rs_header->copy_interval - RS_PROCESS_HEARTBEAT_MILLISECONDS * 1000000;
  __atomic_store_n(&rs_header->copy_due, due, __ATOMIC_SEQ_CST);
  rs_header->copied_at = now(CLOCK_REALTIME);
  int copy = rs_create_file(temporary, O_WRONLY | O_TRUNC);
  if (copy < 0) return errno;
  int error = copy_contents(file, copy) ? 0 : errno;
  /* A network file system may not say that it is full until the file is closed. */
  if (syscall(SYS_close, copy) && !error) error = errno;
  if (!error && syscall(SYS_renameat, AT_FDCWD, temporary, AT_FDCWD, rs_host_path)) error = errno;
  if (error) syscall(SYS_unlinkat, AT_FDCWD, temporary, 0);
  return error;
}

static bool is_due(uint64_t lateness) {
  return now(CLOCK_MONOTONIC) >= __atomic_load_n(&rs_header->copy_due, __ATOMIC_SEQ_CST) + lateness;
}

static void make_due(void) { __atomic_store_n(&rs_header->copy_due, 0, __ATOMIC_SEQ_CST); }

/* A lock on the file lets one process copy at a time, and the kernel releases that of a process that dies. With
 * F_SETLK for `locking`, the copy is left to whoever holds the lock. */
static int copy_if_due(int file, int locking) {
  struct flock lock = {.l_type = F_WRLCK, .l_len = 1};
  while (syscall(SYS_fcntl, file, locking, &lock))
    if (errno != EINTR) return errno == EAGAIN || errno == EACCES ? 0 : errno;
  int error = is_due(0) ? copy_now(file) : 0;
  lock.l_type = F_UNLCK;
  syscall(SYS_fcntl, file, F_SETLK, &lock);
  return error;
}

bool rs_staging_start(const char *folder) {
  for (unsigned number = 1; !rs_header->staged; number++) {
    rs_name_host_file(rs_host_path, folder, number);
    int claim = rs_create_file(rs_host_path, O_WRONLY | O_EXCL);
    if (claim < 0 && errno == EEXIST) continue;
    if (claim < 0) return false;
    rs_header->staged = number;
    rs_header->copy_due = now(CLOCK_MONOTONIC) + RS_PROCESS_HEARTBEAT_MILLISECONDS * 1000000;
    /* Until the first copy, readers find a header with no ranks. If this fails, so will that copy, which says so. */
    rs_write_all(claim, rs_header, rs_header->header_bytes);
    close(claim);
  }
  rs_name_host_file(rs_host_path, folder, rs_header->staged);
  rs_format_path(temporary, "%s.part", rs_host_path);
  return true;
}

/* ---- In the copier ---- */

/* The kernel seals a file against writing only when no process has it mapped. So the seal proves that the ranks have
 * gone, even if they closed their connections long before. That is why the header is mapped for one round at a time. */
bool rs_copier_round(int file, bool rank_left, bool all_left) {
  static bool failed;
  bool is_final = all_left && !syscall(SYS_fcntl, file, ADD_SEALS, SEAL_WRITE);
  long mapped =
      syscall(SYS_mmap, NULL, sizeof *rs_header, PROT_READ | PROT_WRITE, is_final ? MAP_PRIVATE : MAP_SHARED, file, 0L);
  if (mapped == -1) return false;
  rs_header = (rs_header_record *)mapped;
  bool finished = all_left && rs_header->attached && rs_header->finished == rs_header->attached;
  if (is_final) rs_header->final_copy = 1;
  /* The last rank to finish has made a copy, unless it was killed and left the temporary file behind. */
  if (finished ? !syscall(SYS_faccessat, AT_FDCWD, temporary, F_OK) : is_final) make_due();
  /* One rank's crash is soon followed by the end of all, and perhaps of the copier. */
  if (rank_left && rs_header->finalizing < rs_header->attached) make_due();
  /* The copier cannot print. After a failure it leaves the regular copies to the ranks, which can. */
  if ((!failed || is_final) && is_due(0) && copy_if_due(file, F_SETLKW)) failed = true, make_due();
  syscall(SYS_munmap, mapped, sizeof *rs_header);
  return !is_final && !finished;
}

/* ---- In the ranks ---- */

/* The mutex keeps out this rank's other threads. It refuses a signal handler that calls exit or MPI_Abort in the middle
 * of its own thread's copy. Gives 0 or an errno. */
static int copy_from_rank(int locking) {
  static pthread_mutex_t copying = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
  int file = rs_store_file(), error = errno;
  if (pthread_mutex_lock(&copying)) return 0;
  if (file >= 0) error = copy_if_due(file, locking);
  pthread_mutex_unlock(&copying);
  if (error) rs_report_failure(RS_OUTPUT_PROFILE, rs_host_path, error, "the profile there is not up to date");
  return error;
}

void rs_copy_if_overdue(void) {
  if (rs_header->staged && is_due(rs_header->has_copier ? OVERDUE : 0)) copy_from_rank(F_SETLK);
}

/* Counts this rank in, and tells whether it is the last of the file's. */
static bool is_last(uint32_t *count) {
  return __atomic_add_fetch(count, 1, __ATOMIC_ACQ_REL) == __atomic_load_n(&rs_header->attached, __ATOMIC_ACQUIRE);
}

static bool needs_copy(uint32_t previous) {
  switch (rs_process->state) {
    case RS_STATE_RUNNING:
      if (previous == RS_STATE_STARTING) return is_last(&rs_header->initialised);
      /* A new session has begun after the last one was finalized. */
      __atomic_sub_fetch(&rs_header->finalizing, 1, __ATOMIC_ACQ_REL);
      __atomic_sub_fetch(&rs_header->finished, 1, __ATOMIC_ACQ_REL);
      return false;
    /* Once any rank is through Finalize it may exit with an error, and the launcher kill the rest. */
    case RS_STATE_FINALIZING:
      return is_last(&rs_header->finalizing);
    case RS_STATE_FINISHED:
      make_due();
      return is_last(&rs_header->finished);
    default:
      return true;
  }
}

void rs_store_state_changed(uint32_t previous) {
  struct stat facts;
  if (rs_header->staged) {
    /* This returns once a copy has been made that began after it was called. Of many ranks that ask, few make one. */
    if (needs_copy(previous)) {
      make_due();
      /* The copier may succeed where this rank fails, since it does not share the rank's limits. */
      if (copy_from_rank(F_SETLKW)) make_due();
    }
    if (rs_process->state == RS_STATE_FINISHED) rs_keep_descriptor(RS_KEPT_COPIER, -1);
  } else if (rs_process->state >= RS_STATE_FINISHED) {
    bool removed = fstat(rs_store_file(), &facts) ? access(rs_host_path, F_OK) : !facts.st_nlink;
    if (removed) rs_report_failure(RS_OUTPUT_PROFILE, rs_host_path, ENOENT, "the profile is lost");
  }
}
