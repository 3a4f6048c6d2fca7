/* What every part of the runtime stands on: the clock, hashing, memory, the lock and the hash map. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define rs_likely(condition) __builtin_expect(!!(condition), 1)
#define rs_unlikely(condition) __builtin_expect(!!(condition), 0)
#define RS_EXPORT __attribute__((visibility("default")))
#define RS_ALWAYS_INLINE static inline __attribute__((always_inline))

/* The wrappers of frequent calls take a copy of all that they use. The many others share one, and compile faster. */
#ifdef RS_COMPACT
#define RS_INLINE static __attribute__((noinline, unused))
#else
#define RS_INLINE RS_ALWAYS_INLINE
#endif

/* Passes a value by address to code that is not inlined. Taking the address of the value itself would keep the compiler
 * from holding it in registers. */
#define RS_COPY(value) ((const __typeof__(value)[]){value})

/* Readers outside the process see memory at any moment: this keeps earlier stores ahead of later ones. */
#define rs_publish() __atomic_thread_fence(__ATOMIC_RELEASE)

#pragma GCC visibility push(hidden)

/* Arguments travel as whole words, so that those of another MPI family pass through undamaged. */
typedef uintptr_t rs_word;
typedef uint64_t rs_ticks;
/* Two words that are loaded and stored as one. */
typedef uint64_t rs_pair __attribute__((vector_size(16), aligned(8), may_alias));
_Static_assert(sizeof(rs_word) == 8, "rankscope needs a 64-bit system");

extern bool rs_cycle_clock_trusted;
void rs_choose_clock(void);
uint64_t rs_nanoseconds(clockid_t clock);

/* The cycle counter. Only where `rs_cycle_clock_trusted`. */
RS_ALWAYS_INLINE rs_ticks rs_cycle_clock(void) {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  rs_ticks ticks;
  __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#else
  return 0;
#endif
}

RS_ALWAYS_INLINE rs_ticks rs_now(void) {
  return rs_likely(rs_cycle_clock_trusted) ? rs_cycle_clock() : rs_nanoseconds(CLOCK_MONOTONIC);
}

/* The seconds and nanoseconds of CLOCK_MONOTONIC_COARSE, or NULL if they cannot be found, and the size of its steps. */
extern const volatile uint64_t *rs_coarse_words;
extern uint64_t rs_coarse_nanoseconds;
void rs_find_coarse_clock(void);

/* A number that changes at each tick of the kernel, every 1 to 10 ms. Only where there are `rs_coarse_words`. */
RS_ALWAYS_INLINE uint64_t rs_coarse_clock(void) { return rs_coarse_words[0] + rs_coarse_words[1]; }

enum { RS_CACHE_LINE = 64 };

/* Odd factors for hashing. */
#define RS_GOLDEN 0x9e3779b97f4a7c15ull
#define RS_OTHER_FACTOR 0xd6e8feb86659fd93ull

/* Hashes of 64 bits stand in for the keys of most tables: a collision is less likely than a memory fault. */
RS_ALWAYS_INLINE uint64_t rs_mix(uint64_t a, uint64_t b) {
  __uint128_t product = (__uint128_t)(a ^ 0xa3b195354a39b70dull) * (b ^ RS_GOLDEN);
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}
uint64_t rs_hash(uint64_t seed, const void *bytes, size_t length);

/* Zeroed memory, counted as the probe's. `rs_allocate` is for 32 KiB or less and never fails: when memory runs
 * out it stops the probe and draws on a reserve. `rs_try_allocate` stops the probe and gives NULL. `rs_release` must be
 * given the size that was asked for. */
void *rs_allocate(size_t bytes);
void *rs_try_allocate(size_t bytes);
void rs_release(void *memory, size_t bytes);
extern size_t rs_held_bytes;

/* Guards what threads share on slow paths. It may be taken twice. Never call MPI or the loader while holding it. */
void rs_lock(void);
void rs_unlock(void);

/* Prints one line on stderr. */
void rs_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The value of an environment variable, or NULL if it is unset or empty. */
const char *rs_setting(const char *name);
/* Whether an environment variable has this value. */
bool rs_setting_is(const char *name, const char *value);
/* Whether the process runs under Valgrind. */
bool rs_under_valgrind(void);

/* Maps non-zero keys to pointers; all zero is an empty map. To remove an entry, set its value to NULL. */
typedef struct {
  uint64_t hash;
  void *value;
} rs_slot;
typedef struct {
  rs_slot *slots;
  uint32_t mask, used;
} rs_map;

/* A slot holds its key times an odd number, whose upper half says where the search for it starts. */
RS_ALWAYS_INLINE uint64_t rs_spread(uint64_t key) { return key * RS_GOLDEN; }

/* The key for which `rs_spread` gives this hash. The compiler cancels the two, so a hash is not multiplied again. */
RS_ALWAYS_INLINE uint64_t rs_key_for(uint64_t hash) { return hash * 0xf1de83e19937733dull; }

/* Like `rs_map_find`, for a map that is not all zero. */
RS_ALWAYS_INLINE void **rs_map_search(const rs_map *map, uint64_t key) {
  uint64_t hash = rs_spread(key);
  rs_slot *slot = &map->slots[hash >> 32 & map->mask];
  while (rs_unlikely(slot->hash != hash)) {
    if (!slot->hash) return NULL;
    slot = &map->slots[(slot - map->slots + 1) & map->mask];
  }
  return &slot->value;
}

/* The place of the key's value, or NULL if it has none. */
RS_ALWAYS_INLINE void **rs_map_find(const rs_map *map, uint64_t key) {
  return rs_likely(map->slots) ? rs_map_search(map, key) : NULL;
}

RS_ALWAYS_INLINE void *rs_map_get(const rs_map *map, uint64_t key) {
  void **value = rs_map_find(map, key);
  return value ? *value : NULL;
}

/* The place of the key's value, made if need be. It holds until the next call. */
void **rs_map_place(rs_map *map, uint64_t key);
void rs_map_clear(rs_map *map);

/* An empty map for look-ups that every MPI call makes. It starts large, since each collision there costs a
 * mispredicted branch. */
static inline rs_map rs_sparse_map(void) { return (rs_map){rs_allocate(1024 * sizeof(rs_slot)), 1023, 0}; }

#pragma GCC visibility pop
