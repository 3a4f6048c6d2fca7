/* Things that programs do and that a sampler could disturb. Each scenario prints what it saw, which must be the same
 * with and without the profiler. Its computing is in `work`. */
#include "scenario.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

NOINLINE void work(double seconds) { burn(seconds); }

static char block[4 << 20];

static void *drain_pipe(void *end) {
  static char bytes[1 << 16];
  while (read(*(int *)end, bytes, sizeof bytes) > 0) continue;
  return NULL;
}

/* No system call may fail with EINTR or come back short. */
static void system_calls(void) {
  int ends[2], zero = open("/dev/zero", O_RDONLY), disturbed = pipe(ends);
  pthread_t reader;
  pthread_create(&reader, NULL, drain_pipe, ends);
  for (int round = 0; round < 60; round++) {
    work(0.002);
    disturbed += nanosleep(&(struct timespec){0, 200000}, NULL) != 0;
    disturbed += poll(NULL, 0, 1) != 0;
    disturbed += read(zero, block, sizeof block) != sizeof block;
    disturbed += write(ends[1], block, sizeof block / 8) != sizeof block / 8;
  }
  close(ends[1]);
  pthread_join(reader, NULL);
  printf("%d calls disturbed\n", disturbed);
}

static volatile sig_atomic_t caught[NSIG];
static void count_signal(int number) { caught[number]++; }

static void print_caught(void) {
  for (int number = 1; number < NSIG; number++)
    if (caught[number]) printf("caught signal %d %d times\n", number, caught[number]);
}

static void reset_signals(void) {
  for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
  work(0.1);
  for (int number = 1; number < NSIG; number++) sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  work(0.1);
  printf("the action is %s\n", signal(SIGVTALRM, SIG_DFL) == SIG_DFL ? "the default" : "another");
}

static void catch_signals(void) {
  struct sigaction action = {.sa_handler = count_signal}, found;
  for (int number = 1; number < NSIG; number++) sigaction(number, &action, NULL);
  work(0.2);
  sigaction(SIGVTALRM, NULL, &found);
  printf("the handler is %s\n", found.sa_handler == count_signal ? "ours" : "another");
  print_caught();
}

/* With all signals blocked, none may be pending, be waited for, or end a ppoll that unblocks them. */
static void *block_and_wait(void *nothing) {
  sigset_t all, none, found;
  sigfillset(&all);
  sigemptyset(&none);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  int file = signalfd(-1, &all, SFD_NONBLOCK), seen = 0;
  struct signalfd_siginfo information;
  for (int round = 0; round < 5; round++) {
    work(0.02);
    sigpending(&found);
    seen += !sigisemptyset(&found);
    seen += read(file, &information, sizeof information) > 0;
    seen += sigtimedwait(&all, NULL, &(struct timespec){0, 100000}) > 0;
    seen += ppoll(NULL, 0, &(struct timespec){0, 100000}, &none) != 0;
  }
  pthread_sigmask(SIG_SETMASK, &none, &found);
  printf("%d signals seen; blocked %d", seen, sigismember(&found, SIGVTALRM));
  pthread_sigmask(SIG_SETMASK, NULL, &found);
  printf(", and then %d\n", sigismember(&found, SIGVTALRM));
  return nothing;
}

static void block_signals(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, block_and_wait, NULL);
  pthread_join(thread, NULL);
  block_and_wait(NULL);
}

/* Threads that block all signals before MPI_Init, and sleep through it in calls which lift the mask meanwhile. */
static pthread_t early[2];
static int woken;

static void *wait_early(void *polls) {
  sigset_t all, none;
  sigfillset(&all);
  sigemptyset(&none);
  struct timespec limit = {60, 0};
  if (polls) ppoll(NULL, 0, &limit, &none);
  else sigtimedwait(&all, NULL, &limit);
  work(0.05);
  limit.tv_sec = 0;
  __sync_fetch_and_add(&woken, polls ? ppoll(NULL, 0, &limit, &none) != 0 : sigtimedwait(&all, NULL, &limit) > 0);
  return NULL;
}

static void start_early_waiters(void) {
  sigset_t all, before;
  sigfillset(&all);
  signal(SIGUSR1, count_signal);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  for (int at = 0; at < 2; at++) pthread_create(&early[at], NULL, wait_early, at ? early : NULL);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void early_waiters(void) {
  work(0.1);
  for (int at = 0; at < 2; at++) pthread_kill(early[at], SIGUSR1), pthread_join(early[at], NULL);
  printf("%d stray signals\n", woken);
}

/* A handler asks for an alternate stack that the program never set, and so expects the room of the ordinary one. */
static sigjmp_buf escape;

static void fill_large_frame(int number) {
  volatile char frame[2 << 20];
  for (int at = sizeof frame - 1; at >= 0; at -= 1024) frame[at] = number;
  work(0.02);
  siglongjmp(escape, 1);
}

static void large_handler(void) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = fill_large_frame, .sa_flags = SA_ONSTACK}, NULL);
  if (!sigsetjmp(escape, 1)) raise(SIGUSR1);
  work(0.05);
  puts("back");
}

/* The program's own use of the sampler's signal. */
static void own_timer(void) {
  signal(SIGVTALRM, count_signal);
  work(0.05);
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {0, 20000}}, NULL);
  work(0.15);
  raise(SIGVTALRM);
  print_caught();
}

static void own_signal(void) {
  signal(SIGVTALRM, count_signal);
  work(0.05);
  kill(getpid(), SIGVTALRM);
  work(0.05);
  raise(SIGVTALRM);
  print_caught();
}

static volatile int on_main_thread, on_other_threads;

static void count_by_thread(int signal) {
  (void)signal;
  if (getpid() == syscall(SYS_gettid)) on_main_thread++;
  else on_other_threads++;
}

static void *sleep_for_ever(void *nothing) {
  for (;;) pause();
  return nothing;
}

static void start_profiling_timer(void) {
  signal(SIGPROF, count_by_thread);
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 4000}, {0, 4000}}, NULL);
}

/* The signal of a CPU timer goes to the thread that computes. gprof and Python's time limits rely on that. A few go to
 * whichever thread happens to run at a tick. */
static void count_profiling_signals(void) {
  pthread_t sleeper;
  pthread_create(&sleeper, NULL, sleep_for_ever, NULL);
  on_main_thread = on_other_threads = 0;
  work(0.4);
  setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
  puts(on_main_thread > 9 * on_other_threads ? "on the main thread" : "on other threads");
}

static void profiling_timer(void) {
  work(0.05);
  start_profiling_timer();
  count_profiling_signals();
}

static void own_wait(void) {
  sigset_t one;
  siginfo_t information;
  sigemptyset(&one);
  sigaddset(&one, SIGVTALRM);
  pthread_sigmask(SIG_BLOCK, &one, NULL);
  work(0.1);
  printf("before: %d\n", sigtimedwait(&one, &information, &(struct timespec){0, 0}));
  raise(SIGVTALRM);
  printf("after: %d\n", sigtimedwait(&one, &information, &(struct timespec){0, 0}));
}

static ucontext_t outside, inside;

static void on_small_stack(void) {
  for (volatile long step = 0; step < 60000000; step++) continue;
}

/* The stack has 2 KiB, and a page below it that may not be touched. */
static void *run_coroutine(void *nothing) {
  char *memory = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(memory, 4096, PROT_NONE);
  getcontext(&inside);
  inside.uc_stack = (stack_t){.ss_sp = memory + 4096, .ss_size = 2048};
  inside.uc_link = &outside;
  makecontext(&inside, on_small_stack, 0);
  swapcontext(&outside, &inside);
  stack_t alternate;
  sigaltstack(NULL, &alternate);
  printf("back, with %s alternate stack\n", alternate.ss_flags & SS_DISABLE ? "no" : "an");
  work(0.05);
  return nothing;
}

static void coroutines(void) {
  pthread_t thread;
  run_coroutine(NULL);
  pthread_create(&thread, NULL, run_coroutine, NULL);
  pthread_join(thread, NULL);
}

static void small_signal_stack(void) {
  static char stack[4096];
  printf("%d\n", sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL));
  work(0.1);
}

static int count_module(struct dl_phdr_info *module, size_t size, void *count) { return ++*(int *)count, 0; }

static void *load_and_unload(void *failures) {
  for (double end = seconds_of(CLOCK_THREAD_CPUTIME_ID) + 0.15; seconds_of(CLOCK_THREAD_CPUTIME_ID) < end;) {
    int modules = 0;
    void *library = dlopen("libresolv.so.2", RTLD_NOW);
    dl_iterate_phdr(count_module, &modules);
    *(int *)failures += !library || dlclose(library);
  }
  return NULL;
}

static void loading(void) {
  int failures[2] = {0, 0};
  pthread_t thread;
  pthread_create(&thread, NULL, load_and_unload, failures);
  load_and_unload(failures + 1);
  pthread_join(thread, NULL);
  work(0.05);
  printf("%d failures\n", failures[0] + failures[1]);
}

/* A loop in memory that belongs to no file and has no unwind tables. */
static void generated_code(void) {
#if defined(__x86_64__)
  static const unsigned char loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#else
  static const unsigned loop[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#endif
  char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, loop, sizeof loop);
  __builtin___clear_cache(code, code + sizeof loop);
  ((void (*)(long))code)(400000000);
  work(0.05);
  puts("back");
}

/* A child computes, loads a library and executes a shell, whose signals must be as they would be. */
static void children(void) {
  sigset_t all, before;
  sigfillset(&all);
  for (int round = 0; round < 6; round++) {
    work(0.02);
    fflush(stdout);
    sigprocmask(SIG_SETMASK, round % 2 ? &all : NULL, &before);
    pid_t child = fork();
    if (!child) {
      work(0.02);
      if (!dlopen("libresolv.so.2", RTLD_NOW)) _exit(3);
      execlp("grep", "grep", "-E", "^Sig(Pnd|Blk)", "/proc/self/status", NULL);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    int status;
    waitpid(child, &status, 0);
    printf("status %d\n", status);
  }
  fflush(stdout);
  printf("status %d\n", system("exit 7"));
}

static void *end_abruptly(void *how) {
  work(0.001);
  if (how) pthread_exit(how);
  for (;;) pause();
}

/* Threads that live for less than a period, and end by pthread_exit or are cancelled. */
static void short_threads(void) {
  int ended = 0;
  for (int round = 0; round < 300; round++) {
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, end_abruptly, round % 2 ? &ended : NULL);
    if (round % 2 == 0) pthread_cancel(thread);
    pthread_join(thread, &result);
    ended += result == (round % 2 ? (void *)&ended : PTHREAD_CANCELED);
  }
  printf("%d ended\n", ended);
}

/* errno, and the descriptor that a program gets next, stay as they are. */
static void process_state(void) {
  int first = open("/dev/null", O_RDONLY), changes = 0;
  for (double end = seconds_of(CLOCK_THREAD_CPUTIME_ID) + 0.1; seconds_of(CLOCK_THREAD_CPUTIME_ID) < end;) {
    close(first);
    usleep(50);
    errno = EDOM;
    work(0.0002);
    changes += errno != EDOM;
    changes += open("/dev/null", O_RDONLY) != first;
  }
  printf("%d changes\n", changes);
}

int main(int argc, char **argv) {
  return run_scenario(argc, argv,
                      (scenario[]){{"system-calls", system_calls},
                                   {"reset-signals", reset_signals},
                                   {"catch-signals", catch_signals},
                                   {"block-signals", block_signals},
                                   {"early-waiters", early_waiters, start_early_waiters},
                                   {"large-handler", large_handler},
                                   {"own-timer", own_timer},
                                   {"own-signal", own_signal},
                                   {"profiling-timer", profiling_timer},
                                   {"early-profiling-timer", count_profiling_signals, start_profiling_timer},
                                   {"own-wait", own_wait},
                                   {"coroutines", coroutines},
                                   {"small-signal-stack", small_signal_stack},
                                   {"loading", loading},
                                   {"generated-code", generated_code},
                                   {"children", children},
                                   {"short-threads", short_threads},
                                   {"process-state", process_state},
                                   {0}});
}
