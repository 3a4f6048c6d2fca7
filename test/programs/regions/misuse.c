/* One rank that makes every mistake with regions and counters. */
#include <mpi.h>
#include <pthread.h>
#include <rankscope.h>
#include <stdio.h>
#include <string.h>

static void pair(const char *name) {
  rankscope_begin(name);
  rankscope_end(name);
}

static void *abandon(void *unused) {
  rankscope_begin("abandoned");
  return unused;
}

static void bad_nesting(void) {
  pthread_t thread;
  rankscope_end("stranger");
  rankscope_begin("outer");
  rankscope_begin("inner");
  rankscope_end("outer");
  for (int depth = 0; depth < 1000; depth++) rankscope_begin("deep");
  for (int depth = 0; depth < 1000; depth++) rankscope_end("deep");
  pthread_create(&thread, NULL, abandon, NULL);
  pthread_join(thread, NULL);
}

static void bad_names(void) {
  static char huge[1 << 20];
  for (size_t at = 0; at + 2 < sizeof huge; at += 2) memcpy(huge + at, "\xc3\xa9", 2);
  pair(NULL);
  pair("");
  pair(huge);
  pair("caf\xe9");
  pair("\033[2J<b>");
}

static void bad_values(void) {
  char name[16];
  rankscope_begin("valued");
  for (int value = 0; value < 10; value++) {
    sprintf(name, "v%d", value);
    rankscope_region_sum(name, value);
  }
  rankscope_region_max("v1", 100);
  rankscope_end("valued");
  rankscope_add("wraps", INT64_MAX);
  rankscope_add("wraps", 1);
}

static void too_many_names(void) {
  char name[16];
  for (int number = 0; number < 1000000; number++) {
    sprintf(name, "n%d", number);
    pair(name);
    rankscope_add(name, 1);
  }
}

int main(int argc, char **argv) {
  pair("set-up");
  rankscope_begin("main");
  MPI_Init(&argc, &argv);
  bad_nesting();
  bad_names();
  bad_values();
  rankscope_end("main");
  rankscope_region_sum("stray", 1);
  rankscope_begin("forgotten");
  too_many_names();
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  rankscope_add("late", 1);
  puts("done");
  return 0;
}
