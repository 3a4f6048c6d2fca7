/* Call paths that are easy to get wrong. */
#include <dlfcn.h>

#include "../cases.h"

#define APART __attribute__((noinline, noclone))
#define NO_TAIL_CALL __asm__ volatile("" ::: "memory")

static char **arguments;
void library_barrier(void);

APART static void helper(void) {
  MPI_Barrier(MPI_COMM_SELF); /* in the helper */
  NO_TAIL_CALL;
}

/* Pads the stack down to `floor` without writing to it, so that what earlier calls left there stays. */
APART static void padded(char *floor) {
  char here;
  char *pad = __builtin_alloca(&here - floor);
  __asm__ volatile("" ::"r"(pad) : "memory");
  helper();
  NO_TAIL_CALL;
}

APART static void deep_caller(char *floor) {
  char own[1000];
  __asm__ volatile("" ::"r"(own) : "memory");
  padded(floor);
  NO_TAIL_CALL;
}

APART static void shallow_caller(char *floor) {
  padded(floor);
  NO_TAIL_CALL;
}

APART static void variable_frames(void) {
  char *floor = (char *)__builtin_frame_address(0) - 8192;
  for (int i = 0; i < 30; i++) i % 3 ? shallow_caller(floor) : deep_caller(floor);
  NO_TAIL_CALL;
}

/* Three levels of ten call sites give 1,000 paths to one helper, all at one stack pointer. */
#define LEVEL(name, inner)                    \
  APART static void name(int digits) {        \
    switch (digits % 10) {                    \
      SITE(0, inner) SITE(1, inner) SITE(2, inner) SITE(3, inner) SITE(4, inner) \
      SITE(5, inner) SITE(6, inner) SITE(7, inner) SITE(8, inner) SITE(9, inner) \
    }                                         \
  }
#define SITE(n, inner) \
  case n: inner##_##n(digits / 10); __asm__ volatile("# " #n ::: "memory"); break;
#define STEP(n, name, inner) \
  APART static void name##_##n(int digits) { inner; __asm__ volatile("# " #n ::"r"(digits) : "memory"); }
#define STEPS(name, inner) \
  STEP(0, name, inner) STEP(1, name, inner) STEP(2, name, inner) STEP(3, name, inner) STEP(4, name, inner) \
  STEP(5, name, inner) STEP(6, name, inner) STEP(7, name, inner) STEP(8, name, inner) STEP(9, name, inner)
STEPS(c, helper())
LEVEL(third, c)
STEPS(b, third(digits))
LEVEL(second, b)
STEPS(a, second(digits))
LEVEL(first, a)

static void thousand(void) {
  for (int i = 0; i < 3000; i++) first(i * 7 % 1000);
}

/* The second plug-in is loaded where the first one was. */
static void modules(void) {
  library_barrier();
  for (char **path = arguments + 2; *path; path++) {
    void *plugin = dlopen(*path, RTLD_NOW | RTLD_LOCAL);
    CHECK(plugin);
    ((void (*)(void))dlsym(plugin, "plugin_run"))();
    dlclose(plugin);
  }
}

int main(int argc, char **argv) {
  int found = 0;
  CHECK(argc >= 2);
  arguments = argv;
  begin(MPI_THREAD_SINGLE);
  CASE(variable_frames); CASE(thousand); CASE(modules);
  MPI_Finalize();
  return !found;
}
