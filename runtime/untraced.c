#include "runtime.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define WEAK __attribute__((weak))
WEAK void rs_trace_start(void) {}
WEAK void rs_trace_finish(void) {}
WEAK void rs_trace_tally(rs_thread *t, rs_entry *e, rs_ticks l, uint64_t b, int tag, uint64_t c, uint64_t s) {}
WEAK void rs_trace_post(rs_thread *t, const rs_object *r) {}
WEAK void rs_trace_region(rs_thread *t, rs_ref r, rs_ticks k, bool e) {}
