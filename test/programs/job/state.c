/* Prints all that a process inherits or can observe about itself: before MPI, inside it, and after it. */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <locale.h>
#include <mpi.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t children_ended;
static void count_child(int number) { children_ended += number == SIGCHLD; }

/* The probe's own descriptors are high, and closed on exec. */
static void print_descriptors(void) {
  for (int file = 0; file < 2000; file++) {
    int flags = fcntl(file, F_GETFD);
    if (flags >= 0 && (file < 200 || !flags)) printf("descriptor %d: %x %x\n", file, flags, fcntl(file, F_GETFL));
  }
}

static void print_signals(void) {
  sigset_t blocked, pending;
  sigprocmask(SIG_BLOCK, NULL, &blocked);
  sigpending(&pending);
  for (int number = 1; number <= SIGRTMAX; number++) {
    struct sigaction action;
    if (sigaction(number, NULL, &action)) continue;
    const char *how = action.sa_handler == SIG_DFL ? "default" : action.sa_handler == SIG_IGN ? "ignored" : "handled";
    printf("signal %d: %s %d %d\n", number, how, sigismember(&blocked, number), sigismember(&pending, number));
  }
}

static void print_state(const char *when) {
  char folder[4096], name[16];
  cpu_set_t cpus;
  stack_t alternate;
  struct itimerval timer;
  printf("-- %s\n", when);
  print_descriptors();
  print_signals();
  for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
    struct rlimit limit;
    getrlimit(resource, &limit);
    printf("limit %d: %lu %lu\n", resource, limit.rlim_cur, limit.rlim_max);
  }
  for (int which = 0; which < 3; which++) getitimer(which, &timer), printf("timer %ld\n", timer.it_value.tv_usec);
  mode_t mask = umask(0);
  umask(mask);
  sched_getaffinity(0, sizeof cpus, &cpus);
  sigaltstack(NULL, &alternate);
  prctl(PR_GET_NAME, name);
  printf("umask %o, folder %s, name %s, %d CPUs\n", mask, getcwd(folder, sizeof folder), name, CPU_COUNT(&cpus));
  printf("priority %d, personality %d\n", getpriority(PRIO_PROCESS, 0), personality(0xffffffff));
  printf("alternate stack %d, rounding %d, %s\n", alternate.ss_flags, fegetround(), setlocale(LC_ALL, NULL));
  printf("children %d, %d ended\n", waitpid(-1, NULL, WNOHANG | __WALL), children_ended);
}

/* New call sites and communicators make the probe grow its file, and many calls make it write the trace. */
static void print_errno_changes(void) {
  int changes = 0, rank;
  for (int i = 0; i < 20000; i++) {
    errno = EDOM;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    changes += errno != EDOM;
  }
  printf("errno changed %d times\n", changes);
}

static void at_exit(void) { puts("atexit ran"); }

int main(int argc, char **argv) {
  for (char **entry = environ; *entry; entry++) printf("variable %s\n", *entry);
  for (int i = 0; i < argc; i++) printf("argument %s\n", argv[i]);
  atexit(at_exit);
  print_state("at the start");
  signal(SIGCHLD, count_child);
  MPI_Init(&argc, &argv);
  print_errno_changes();
  print_state("in MPI");
  fflush(stdout);
  pid_t child = fork();
  if (!child) print_state("in a child"), exit(0);
  waitpid(child, NULL, 0);
  MPI_Finalize();
  print_state("after MPI");
}
