/*
 * Regions and counters for rankscope, the MPI profiler. There is nothing to link: the calls find the probe if it is
 * in the process, and do nothing if not. With -DRANKSCOPE_DISABLE they compile to nothing. MIT licence.
 *
 * Names are compared as text and copied, so a buffer may be reused. All calls are thread-safe.
 */
#ifndef RANKSCOPE_H
#define RANKSCOPE_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define RANKSCOPE_MEMBER_ __inline__ __attribute__((__always_inline__, __no_instrument_function__))
#else
#define RANKSCOPE_MEMBER_
#endif
#define RANKSCOPE_INLINE_ static RANKSCOPE_MEMBER_

#ifdef __cplusplus
#define RANKSCOPE_CAST_(type, value) reinterpret_cast<type>(value)
#else
#define RANKSCOPE_CAST_(type, value) ((type)(value))
#endif

#if defined(__cplusplus) && __cplusplus >= 201103L
#define RANKSCOPE_NULL_ nullptr
#else
#define RANKSCOPE_NULL_ NULL
#endif

/* The probe's one entry point and its operations. They never change, so a program works with every later probe. */
#ifdef __cplusplus
extern "C" {
#endif
typedef int64_t rankscope_entry_(int operation, const char *name, size_t length, int64_t amount);
#ifdef __cplusplus
}
#endif
enum {
  /* Gives a token for the name. */
  RANKSCOPE_BEGIN_,
  RANKSCOPE_END_,
  RANKSCOPE_ADD_,
  RANKSCOPE_RESET_,
  RANKSCOPE_SUM_,
  RANKSCOPE_MAX_,
  /* An end that takes the token as its amount, in place of the name. */
  RANKSCOPE_LEAVE_
};

#if defined(RANKSCOPE_DISABLE) || !defined(__linux__) || !defined(__GNUC__)

RANKSCOPE_INLINE_ int64_t rankscope_call_(int operation, const char *name, int64_t amount) {
  (void)operation, (void)name, (void)amount;
  return 0;
}

#else

#include <dlfcn.h>

/*
 * The linker fills in this weak reference for a probe that is linked statically. It cannot be relied on for a preloaded
 * one, since in a program that is not position-independent it is fixed at 0.
 */
#ifdef __cplusplus
extern "C" {
#endif
extern rankscope_entry_ rankscope_probe_v1 __attribute__((__weak__));
#ifdef __cplusplus
}
#endif

/* Gives the entry point's address, or 1 if there is none. */
static __attribute__((__noinline__, __cold__, __no_instrument_function__)) uintptr_t rankscope_find_(void) {
  uintptr_t found = RANKSCOPE_CAST_(uintptr_t, &rankscope_probe_v1);
  if (!found) found = RANKSCOPE_CAST_(uintptr_t, dlsym(RANKSCOPE_NULL_, "rankscope_probe_v1"));
  if (found) return found;
  (void)dlerror();
  return 1;
}

RANKSCOPE_INLINE_ int64_t rankscope_call_(int operation, const char *name, int64_t amount) {
  static uintptr_t known;
  uintptr_t entry = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (entry == 0) __atomic_store_n(&known, entry = rankscope_find_(), __ATOMIC_RELAXED);
  if (entry == 1) return 0;
  return RANKSCOPE_CAST_(rankscope_entry_ *, entry)(operation, name, name ? __builtin_strlen(name) : 0, amount);
}

#endif

/* Opens a region inside the calling thread's innermost one, and closes it. */
RANKSCOPE_INLINE_ void rankscope_begin(const char *name) { rankscope_call_(RANKSCOPE_BEGIN_, name, 0); }
RANKSCOPE_INLINE_ void rankscope_end(const char *name) { rankscope_call_(RANKSCOPE_END_, name, 0); }

/* Give an amount to a value of the innermost open region, which keeps their sum or the largest. */
RANKSCOPE_INLINE_ void rankscope_region_sum(const char *name, int64_t amount) {
  rankscope_call_(RANKSCOPE_SUM_, name, amount);
}
RANKSCOPE_INLINE_ void rankscope_region_max(const char *name, int64_t amount) {
  rankscope_call_(RANKSCOPE_MAX_, name, amount);
}

/* Adds an amount, which may be negative, to a counter's total and level. A reset returns the level to 0. */
RANKSCOPE_INLINE_ void rankscope_add(const char *name, int64_t amount) {
  rankscope_call_(RANKSCOPE_ADD_, name, amount);
}
RANKSCOPE_INLINE_ void rankscope_reset(const char *name) { rankscope_call_(RANKSCOPE_RESET_, name, 0); }

#ifdef __cplusplus
namespace rankscope {

/* A region that lasts as long as this object: `rankscope::Region step("step");`. The name need not outlive the call. */
class Region {
 public:
  RANKSCOPE_MEMBER_ explicit Region(const char *name) : token_(rankscope_call_(RANKSCOPE_BEGIN_, name, 0)) {}
  RANKSCOPE_MEMBER_ ~Region() { rankscope_call_(RANKSCOPE_LEAVE_, RANKSCOPE_NULL_, token_); }

 private:
  Region(const Region &);
  Region &operator=(const Region &);
  int64_t token_;
};

} /* namespace rankscope */
#endif

#endif
