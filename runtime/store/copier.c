/* The copier is a small process on each host that outlives the ranks, so that a crash loses no staged counter.
 *
 * It is forked before MPI starts, and is nobody's child and in nobody's process group, so neither the program nor the
 * launcher waits for it or kills it. It ends by itself when the ranks have gone.
 *
 * It throws away the memory that it inherits, and another thread may have held a lock when it was forked. So all code
 * that runs in it calls nothing in the C library but `syscall`. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/store.h"

enum { FILE_NUMBER, LISTENER_NUMBER, FIRST_FREE_NUMBER };
enum { MOST_EVENTS = 64, MOST_RANGES = 512, LARGE_BYTES = 1 << 20, LAST_WAIT_MILLISECONDS = 50 };

/* What the copier starts from. */
static struct {
  int listener, file, ranges;
  struct {
    rs_word start, end;
  } unneeded[MOST_RANGES];
  _Alignas(64) char stack[64 << 10];
} plan;

/* Lists the program's heap, stack and other large memory. The copier needs only the probe's variables and `errno`. */
static void list_unneeded_memory(void) {
  FILE *maps = fopen("/proc/self/maps", "re");
  char line[256], access[5];
  for (rs_word start, end, inode; maps && plan.ranges < MOST_RANGES && fgets(line, sizeof line, maps);) {
    if (sscanf(line, "%lx-%lx %4s %*x %*s %lu", &start, &end, access, &inode) != 4) continue;
    bool needed =
        (rs_word)&plan.stack[sizeof plan.stack - 1] - start < end - start || (rs_word)&errno - start < end - start;
    /* The stack holds the command line, by which `pkill -f` would take the copier for a rank. */
    if (needed || inode || strcmp(access, "rw-p") || (end - start < LARGE_BYTES && !strstr(line, "[stack]"))) continue;
    plan.unneeded[plan.ranges].start = start;
    plan.unneeded[plan.ranges++].end = end;
  }
  if (maps) fclose(maps);
}

/* The launcher waits until the rank's streams are closed, so the copier must hold none of them. */
static void leave_the_program(void) {
  struct rlimit files = {0};
  syscall(SYS_setsid);
  syscall(SYS_prctl, PR_SET_NAME, "rankscope-copy", 0, 0, 0);
  int file = syscall(SYS_fcntl, plan.file, F_DUPFD, FIRST_FREE_NUMBER);
  int listener = syscall(SYS_fcntl, plan.listener, F_DUPFD, FIRST_FREE_NUMBER);
  if (syscall(SYS_dup3, file, FILE_NUMBER, 0) < 0 || syscall(SYS_dup3, listener, LISTENER_NUMBER, 0) < 0)
    syscall(SYS_exit_group, 0);
  syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &files);
  if (syscall(SYS_close_range, FIRST_FREE_NUMBER, ~0u, 0))
    for (rlim_t number = FIRST_FREE_NUMBER; number < files.rlim_cur && number < 65536; number++)
      syscall(SYS_close, number);
  files.rlim_cur = files.rlim_max;
  syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, &files, NULL);
  syscall(SYS_munmap, rs_header, (size_t)rs_header->header_bytes);
  for (int i = 0; i < plan.ranges; i++)
    syscall(SYS_madvise, plan.unneeded[i].start, plan.unneeded[i].end - plan.unneeded[i].start, MADV_DONTNEED);
}

static bool watch(int watched, int descriptor) {
  struct epoll_event event = {.events = EPOLLIN, .data.fd = descriptor};
  return descriptor >= 0 && !syscall(SYS_epoll_ctl, watched, EPOLL_CTL_ADD, descriptor, &event);
}

/* Ranks never send anything, so an event on a connection means that it was closed. */
static void serve_ranks(void) {
  int watched = syscall(SYS_epoll_create1, 0), ranks = 0;
  for (bool goes_on = watch(watched, LISTENER_NUMBER); goes_on;) {
    struct epoll_event events[MOST_EVENTS];
    int wait = ranks ? RS_PROCESS_HEARTBEAT_MILLISECONDS : LAST_WAIT_MILLISECONDS;
    int count = syscall(SYS_epoll_pwait, watched, events, MOST_EVENTS, wait, NULL, sizeof(uint64_t));
    bool rank_left = false;
    for (int i = 0; i < count; i++) {
      if (events[i].data.fd == LISTENER_NUMBER) {
        ranks += watch(watched, rs_hand_out_staged_file(LISTENER_NUMBER, FILE_NUMBER));
      } else {
        syscall(SYS_close, events[i].data.fd);
        ranks--;
        rank_left = true;
      }
    }
    goes_on = rs_copier_round(FILE_NUMBER, rank_left, !ranks);
  }
}

/* Runs in a short-lived child that borrows the rank's memory. Its own child is the copier, which it leaves an orphan.
 */
static int fork_copier(void *nothing __attribute__((unused))) {
  long copier = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
  if (copier == 0) leave_the_program(), serve_ranks();
  return syscall(SYS_exit_group, copier < 0);
}

bool rs_start_copier(int listener, int file) {
  /* A process that adopts orphans would get the copier back as a child, and might wait for it. */
  int adopts = 0, status = 1;
  prctl(PR_GET_CHILD_SUBREAPER, &adopts);
  if (adopts || getpid() == 1) return false;
  plan.listener = listener;
  plan.file = file;
  list_unneeded_memory();
  /* The copier keeps all signals blocked. Unlike `fork`, this runs no handlers of the program and sends it no SIGCHLD.
   */
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int child = clone(fork_copier, plan.stack + sizeof plan.stack, CLONE_VM | CLONE_VFORK, NULL);
  if (child > 0) waitpid(child, &status, __WALL);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return status == 0;
}
