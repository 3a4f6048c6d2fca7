/* The probe's memory, which does not come from malloc. A program may call MPI_Abort from a signal handler that has
 * interrupted malloc, and each thread of the probe that called it would reserve another 64 MiB of address space. */
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "base/process.h"

enum { STEP = 16, MOST_IN_STEPS = 1024, MOST_POOLED = 32 << 10, POOL_BYTES = 256 << 10, CLASSES = 70 };

size_t rs_held_bytes;

/* Small blocks are cut from a pool, and kept in a list for their size once they are released. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *pool;
static size_t pool_left;
static void *released[CLASSES];

/* Enough for the calls that are under way when memory runs out. It takes none until then. */
static _Alignas(64) char reserve[1 << 22];
static size_t reserve_used;

/* Rounds a small size up to a whole step, or beyond the steps to a power of two, and gives the list for that size. */
static void **class_of(size_t *bytes) {
  if (*bytes <= MOST_IN_STEPS) {
    *bytes = *bytes ? (*bytes + STEP - 1) & -STEP : STEP;
    return &released[*bytes / STEP];
  }
  unsigned bits = 64 - __builtin_clzll(*bytes - 1);
  *bytes = (size_t)1 << bits;
  return &released[MOST_IN_STEPS / STEP + bits - __builtin_ctz(MOST_IN_STEPS)];
}

static void *map(size_t bytes) {
  void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return memory == MAP_FAILED ? NULL : memory;
}

static void *take_small(size_t bytes) {
  void **list = class_of(&bytes);
  pthread_mutex_lock(&lock);
  void *memory = *list;
  if (memory) {
    *list = *(void **)memory;
    memset(memory, 0, bytes);
  } else {
    if (pool_left < bytes) {
      pool = map(POOL_BYTES);
      pool_left = pool ? POOL_BYTES : 0;
    }
    if (pool) memory = pool + (pool_left -= bytes);
  }
  pthread_mutex_unlock(&lock);
  return memory;
}

void *rs_try_allocate(size_t bytes) {
  int saved = errno;
  void *memory = bytes <= MOST_POOLED ? take_small(bytes) : map(bytes);
  if (memory) {
    __atomic_add_fetch(&rs_held_bytes, bytes, __ATOMIC_RELAXED);
  } else if (!(rs_modes & RS_MODE_OFF)) {
    rs_stop_recording("to the heap", ENOMEM);
    rs_set_modes(RS_MODE_OFF, true);
  }
  errno = saved;
  return memory;
}

void *rs_allocate(size_t bytes) {
  void *memory = rs_try_allocate(bytes);
  if (memory) return memory;
  size_t at = __atomic_fetch_add(&reserve_used, (bytes + 63) & ~(size_t)63, __ATOMIC_RELAXED);
  return reserve + at % (sizeof reserve - MOST_POOLED);
}

void rs_release(void *memory, size_t bytes) {
  if (!memory || (rs_word)memory - (rs_word)reserve < sizeof reserve) return;
  __atomic_sub_fetch(&rs_held_bytes, bytes, __ATOMIC_RELAXED);
  if (bytes > MOST_POOLED) return (void)munmap(memory, bytes);
  void **list = class_of(&bytes);
  pthread_mutex_lock(&lock);
  *(void **)memory = *list;
  *list = memory;
  pthread_mutex_unlock(&lock);
}
