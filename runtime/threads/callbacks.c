/* MPI runs functions of the program inside its calls: attribute callbacks, error handlers, reduction operators and
 * those of generalised requests. A thread that runs one is not waiting for another rank, however long it takes. So MPI
 * is given a trampoline in place of each such function, which notes in the thread's `callback` record while it runs. */
#include "threads/threads.h"

/* Every callback takes only words, in C and in Fortran, and at most seven. It ignores those beyond its own. */
#define PARAMETERS rs_word a, rs_word b, rs_word c, rs_word d, rs_word e, rs_word f, rs_word g
#define ARGUMENTS a, b, c, d, e, f, g

enum { TRAMPOLINES = 128 };
static rs_word callbacks[TRAMPOLINES];

static __attribute__((noinline)) rs_word run_callback(unsigned slot, PARAMETERS) {
  /* An error handler is variadic. */
  rs_word (*callback)(rs_word, ...) = (rs_word(*)(rs_word, ...))callbacks[slot];
  rs_thread *thread = rs_modes & RS_MODE_OFF ? NULL : rs_here.thread;
  if (!thread) return callback(ARGUMENTS);
  rs_callback_record *record = thread->callback;
  rs_ticks outer = record->call;
  record->call = thread->record->entered;
  thread->callback_entered = rs_now();
  rs_word result = callback(ARGUMENTS);
  /* The callback may have forked, and a child must not write to the records. */
  if (rs_modes & RS_MODE_OFF) return result;
  record->returned = rs_now();
  rs_publish();
  record->call = outer;
  return result;
}

/* Applies a macro to the octal numbers from 0000 to 0177. */
#define EACH_8(apply, n) apply(n##0) apply(n##1) apply(n##2) apply(n##3) apply(n##4) apply(n##5) apply(n##6) apply(n##7)
#define EACH_32(apply, n, p, q, r, s) EACH_8(apply, n##p) EACH_8(apply, n##q) EACH_8(apply, n##r) EACH_8(apply, n##s)
#define EACH_64(apply, n) EACH_32(apply, n, 0, 1, 2, 3) EACH_32(apply, n, 4, 5, 6, 7)
#define EACH_SLOT(apply) EACH_64(apply, 00) EACH_64(apply, 01)

#define DEFINE(slot) \
  static rs_word trampoline_##slot(PARAMETERS) { return run_callback(slot, ARGUMENTS); }
#define LIST(slot) trampoline_##slot,
EACH_SLOT(DEFINE)
static rs_word (*const trampolines[TRAMPOLINES])(PARAMETERS) = {EACH_SLOT(LIST)};

rs_word rs_watch_callback(rs_word callback) {
  /* Predefined callbacks are small numbers or functions of MPI itself, which it may know by their values. */
  if (callback < 4096 || callback - rs_library_start < rs_library_bytes) return callback;
  for (unsigned slot = 0; slot < TRAMPOLINES; slot++) {
    rs_word held = 0;
    if (__atomic_compare_exchange_n(&callbacks[slot], &held, callback, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
      held = callback;
    /* A Fortran binding hands the trampoline that it was given on to the C function. */
    if (held == callback || (rs_word)trampolines[slot] == callback) return (rs_word)trampolines[slot];
  }
  if (!(rs_modes & RS_MODE_OFF)) rs_flag(RS_FLAG_CALLBACK_OVERFLOW);
  return callback;
}
