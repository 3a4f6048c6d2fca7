/* What a preloaded profiler adds to a call, on 2 ranks. Usage: patterns basic|irregular|untuned|other|threads [batches]
 *
 * Each pattern is timed in pairs of batches: one through the library's own PMPI_ functions, called by
 * their addresses, and one through the MPI_ names. The median difference stays right while the machine's speed drifts.
 * Prints, for each pattern, its name and the nanoseconds added to a call. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "functions.h"

#define POINTER(name, parameters, arguments) int(*name) parameters;
static struct {
  FUNCTIONS(POINTER)
} direct, preloaded, use;

#define APART __attribute__((noinline, noclone))
#define KEEP_FRAME __asm__ volatile("" ::: "memory")

enum { QUEUE = 2000, CROWD = 50000, COMMUNICATORS = 1000 };
static int me, other;
static unsigned turn;
static MPI_Comm backwards, copies[COMMUNICATORS];
static MPI_Win window;
static double source[CROWD], target[CROWD];
static MPI_Request requests[2 * CROWD], prepared[2];

static void poll(void) {
  int found;
  use.Iprobe(MPI_ANY_SOURCE, 7, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

static void loop_back(int count, MPI_Datatype type, MPI_Comm comm) {
  use.Irecv(target, count, type, me, 0, comm, requests);
  use.Send(source, count, type, me, 0, comm);
  use.Wait(requests, MPI_STATUS_IGNORE);
}

static void self(void) { loop_back(1, MPI_DOUBLE, MPI_COMM_WORLD); }

static void pingpong(void) {
  if (me == 0) use.Send(source, 1, MPI_DOUBLE, other, 0, MPI_COMM_WORLD);
  use.Recv(target, 1, MPI_DOUBLE, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (me == 1) use.Send(source, 1, MPI_DOUBLE, other, 0, MPI_COMM_WORLD);
}

static void allreduce(void) { use.Allreduce(source, target, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); }

static void post(int messages, int world_rank) {
  for (int i = 0; i < messages; i++) use.Irecv(&target[i], 1, MPI_DOUBLE, 1 - world_rank, i, backwards, &requests[i]);
  for (int i = 0; i < messages; i++)
    use.Isend(&source[i], 1, MPI_DOUBLE, 1 - world_rank, i, backwards, &requests[messages + i]);
}

static void swap(int messages, int world_rank) {
  post(messages, world_rank);
  use.Waitall(2 * messages, requests, MPI_STATUSES_IGNORE);
}

static void halo(void) { swap(26, other); }
static void queue(void) { swap(QUEUE, me); }
static void crowd(void) { swap(CROWD, me); }

/* The sends, which began last, end first. */
static void jumble(void) {
  post(CROWD, me);
  use.Waitall(CROWD, requests + CROWD, MPI_STATUSES_IGNORE);
  use.Waitall(CROWD, requests, MPI_STATUSES_IGNORE);
}

static void exchange(void) {
  use.Sendrecv(source, 1, MPI_DOUBLE, me, 0, target, 1, MPI_DOUBLE, me, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void persistent(void) {
  use.Startall(2, prepared);
  use.Waitall(2, prepared, MPI_STATUSES_IGNORE);
}

static void churn(void) {
  MPI_Comm copy;
  use.Comm_dup(MPI_COMM_SELF, &copy);
  use.Comm_free(&copy);
}

static void mixed(void) {
  MPI_Datatype types[] = {MPI_CHAR, MPI_INT, MPI_DOUBLE};
  turn++;
  loop_back(1 + turn * 7 % 23, types[turn % 3], MPI_COMM_WORLD);
}

/* As in a particle code, whose messages change a little every 20 steps. */
static void drift(void) { loop_back(9 + turn++ / 20 % 8, MPI_DOUBLE, MPI_COMM_WORLD); }

static void communicators(void) { loop_back(1, MPI_DOUBLE, copies[turn++ % COMMUNICATORS]); }

APART static void descend(int depth) {
  depth ? descend(depth - 1) : self();
  KEEP_FRAME;
}

static void stack(void) { descend(30); }

/* Ten call sites on each of three levels make 1,000 paths to one call. */
#define SITE(n, inner) case n: inner(digits / 10); __asm__ volatile("# " #n ::: "memory"); break;
#define LEVEL(name, inner)                                                       \
  APART static void name(unsigned digits) {                                      \
    switch (digits % 10) {                                                       \
      SITE(0, inner) SITE(1, inner) SITE(2, inner) SITE(3, inner) SITE(4, inner) \
      SITE(5, inner) SITE(6, inner) SITE(7, inner) SITE(8, inner) SITE(9, inner) \
    }                                                                            \
  }
APART static void helper(unsigned digits) {
  poll();
  __asm__ volatile("" ::"r"(digits) : "memory");
}
LEVEL(inner, helper)
LEVEL(middle, inner)
LEVEL(outer, middle)
static void paths(void) { outer(turn++ % 1000); }

static void vector(void) {
  int count = 1 + turn++ % 5, counts[] = {count, count}, places[] = {0, 8};
  use.Alltoallv(source, counts, places, MPI_DOUBLE, target, counts, places, MPI_DOUBLE, MPI_COMM_WORLD);
}

static void onesided(void) {
  use.Put(source, 1, MPI_DOUBLE, other, 0, 1, MPI_DOUBLE, window);
  use.Win_flush(other, window);
}

typedef struct {
  const char *name;
  void (*step)(void);
  int calls, steps;
} pattern;
#define PATTERN(name, calls, steps) {#name, name, calls, steps}
static const pattern basic[] = {PATTERN(poll, 1, 4000),      PATTERN(self, 3, 1500), PATTERN(pingpong, 2, 1000),
                                PATTERN(allreduce, 1, 2000), PATTERN(halo, 53, 80),  PATTERN(queue, 2 * QUEUE + 1, 2), {0}};
static const pattern others[] = {
    PATTERN(mixed, 3, 1500),         PATTERN(drift, 3, 1500),          PATTERN(exchange, 1, 3000),
    PATTERN(persistent, 2, 2000),    PATTERN(stack, 3, 1500),          PATTERN(vector, 1, 1000),
    PATTERN(onesided, 2, 2000),      PATTERN(paths, 1, 4000),          PATTERN(communicators, 3, 2000),
    PATTERN(churn, 2, 700),          PATTERN(crowd, 2 * CROWD + 1, 1), PATTERN(jumble, 2 * CROWD + 2, 1), {0}};

#include "irregular.h"
#include "untuned.h"

static double batch(const pattern *timed, int pair) {
  struct timespec from, to;
  seed = pair;
  MPI_Barrier(MPI_COMM_WORLD);
  clock_gettime(CLOCK_MONOTONIC, &from);
  for (int i = 0; i < timed->steps; i++) timed->step();
  clock_gettime(CLOCK_MONOTONIC, &to);
  return (1e9 * (to.tv_sec - from.tv_sec) + (to.tv_nsec - from.tv_nsec)) / (timed->steps * timed->calls);
}

static int by_value(const void *a, const void *b) {
  double difference = *(const double *)a - *(const double *)b;
  return (difference > 0) - (difference < 0);
}

static void prepare_others(void) {
  void *memory;
  MPI_Recv_init(target, 1, MPI_DOUBLE, me, 0, MPI_COMM_WORLD, &prepared[0]);
  MPI_Send_init(source, 1, MPI_DOUBLE, me, 0, MPI_COMM_WORLD, &prepared[1]);
  MPI_Win_allocate(64, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
  MPI_Win_lock_all(0, window);
}

/* The probe redirects the library's symbols in memory, so a function's true address is taken from the file. */
static void *real_function(const char *name) {
  Dl_info library;
  dladdr(dlsym(RTLD_DEFAULT, "PMPI_Wtick"), &library);
  int file = open(library.dli_fname, O_RDONLY);
  const char *image = mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  const Elf64_Shdr *sections = (const void *)(image + ((const Elf64_Ehdr *)image)->e_shoff), *table = sections;
  while (table->sh_type != SHT_DYNSYM) table++;
  const Elf64_Sym *symbol = (const void *)(image + table->sh_offset);
  while (strcmp(image + sections[table->sh_link].sh_offset + symbol->st_name, name)) symbol++;
  return (char *)library.dli_fbase + symbol->st_value;
}

int main(int argc, char **argv) {
  int batches = argc > 2 ? atoi(argv[2]) : 41, threads = !strcmp(argv[1], "threads"), level;
  MPI_Init_thread(&argc, &argv, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &me);
  other = 1 - me;
  MPI_Comm_split(MPI_COMM_WORLD, 0, other, &backwards);

#define FIND(name, parameters, arguments) direct.name = real_function("PMPI_" #name), preloaded.name = MPI_##name;
  FUNCTIONS(FIND)

  const pattern *set = !strcmp(argv[1], "other") ? others : !strcmp(argv[1], "irregular") ? irregular : basic;
  if (!strcmp(argv[1], "untuned")) set = untuned;
  for (int i = 0; i < (set == others ? COMMUNICATORS : set == basic ? 0 : 100); i++) MPI_Comm_dup(MPI_COMM_WORLD, &copies[i]);
  if (set == others || set == untuned) prepare_others();
  double *added = calloc(batches, sizeof *added);
  for (const pattern *timed = set; timed->name; timed++) {
    for (int i = 0; i < batches; i++) {
      use = direct;
      added[i] = -batch(timed, i);
      use = preloaded;
      added[i] += batch(timed, i);
    }
    qsort(added, batches, sizeof *added, by_value);
    if (me == 0) printf("%s %.2f\n", timed->name, added[batches / 2]);
  }
  if (set == others || set == untuned) MPI_Win_unlock_all(window), MPI_Win_free(&window);
  return MPI_Finalize();
}
