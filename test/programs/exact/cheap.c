/* Calls that are cheaper than the clock, and stacks that are hard to recognise. */
#include <signal.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "../cases.h"

#define APART __attribute__((noinline, noclone))

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

/* A call is made slow by giving it a result on a protected page, whose fault is handled slowly. */
static int *result;
static double delay, delayed;

static void on_fault(int signal) {
  double began = now();
  if (delay > 0.01) usleep(delay * 1e6);
  while (now() < began + delay) continue;
  mprotect(result, 1, PROT_READ | PROT_WRITE);
  delayed += now() - began;
}

static void delay_next_call(double seconds) {
  delay = seconds;
  signal(SIGSEGV, on_fault);
  mprotect(result, 1, PROT_NONE);
}

static void poll_once(void) { MPI_Iprobe(0, 0, WORLD, result, MPI_STATUS_IGNORE); }

static void one_slow(void) {
  for (int i = 0; i < 200000; i++) {
    if (i == 100001) delay_next_call(0.05);
    poll_once();
  }
  for (int i = 0; i < 200000; i++) {
    if (i == 100001) delay_next_call(0.05);
    MPI_Comm_rank(WORLD, result);
  }
}

static void often_slow(void) {
  for (int i = 1; i <= 2000000; i++) {
    if (i % 1000 == 0) delay_next_call(0.0002);
    poll_once();
  }
  printf("%f\n", delayed);
}

static void only_polling(void) {
  int found;
  for (int i = 0; i < 3000000; i++) MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

static void working(void) {
  for (int i = 0; i < 400000; i++) {
    for (double began = now(); now() < began + 7e-7;) continue;
    poll_once();
  }
}

APART static void walk(int depth) {
  if (!depth) return poll_once();
  walk(depth - 1);
  walk(depth - 1);
  __asm__ volatile("");
}

static void tree(void) {
  for (volatile int pass = 0; pass < 2; pass++) walk(15);
}

APART static void synchronize(void) {
  MPI_Barrier(MPI_COMM_SELF);
  __asm__ volatile("");
}
APART static void shallow(void) { synchronize(), synchronize(); }
APART static void deep(void) {
  volatile char padding[1 << 17];
  padding[0] = 0;
  synchronize();
  padding[1] = 0;
}

/* The second stack ends where the first one had its frames. */
static void coroutines(void) {
  char *memory = mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int round = 0; round < 65; round++) {
    ucontext_t own, other;
    getcontext(&other);
    other.uc_stack = (stack_t){.ss_sp = memory, .ss_size = round ? (1 << 20) - (1 << 17) - 512 + 16 * round : 1 << 20};
    other.uc_link = &own;
    makecontext(&other, round ? shallow : deep, 0);
    swapcontext(&own, &other);
    munmap(memory + (1 << 20) - (1 << 16), 1 << 16);
  }
}

static void leaves(void) {
  MPI_Barrier(WORLD);
  MPI_Type_size(MPI_INT, result);
  MPI_Comm_test_inter(WORLD, result);
  exit(0);
}

int main(int argc, char **argv) {
  int found = 0;
  begin(MPI_THREAD_SINGLE);
  result = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CASE(one_slow); CASE(often_slow); CASE(working); CASE(only_polling); CASE(tree); CASE(coroutines); CASE(leaves);
  MPI_Finalize();
  return !found;
}
