/* User counters. A counter's level belongs to the whole rank, so its threads share one record and update it
 * atomically. */
#include "regions/names.h"

static rs_map counters;
static unsigned made;

rs_user_counter_record *rs_find_user_counter(const rs_name *name, bool make) {
  rs_lock();
  rs_user_counter_record *counter = rs_map_get(&counters, name->hash);
  if (!counter && make && made < RS_MOST_USER_COUNTERS) {
    rs_ref label = rs_label(name), ref;
    counter = RS_RECORD(user_counter, RS_KIND_USER_COUNTER, &ref);
    counter->label = label;
    rs_commit();
    *rs_map_place(&counters, name->hash) = counter;
    made++;
  }
  rs_unlock();
  if (!counter && make) rs_misuse(RS_MISUSE_TOO_MANY_COUNTERS, name, 1);
  return counter;
}

bool rs_user_counter_add(rs_user_counter_record *counter, int64_t amount) {
  int64_t level, max = __atomic_load_n(&counter->max, __ATOMIC_RELAXED);
  int64_t before = __atomic_fetch_add(&counter->level, amount, __ATOMIC_RELAXED);
  bool overflowed = __builtin_add_overflow(before, amount, &level);
  while (level > max) {
    if (__atomic_compare_exchange_n(&counter->max, &max, level, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) break;
  }
  return !overflowed;
}

void rs_user_counter_reset(rs_user_counter_record *counter) {
  __atomic_fetch_add(&counter->cleared, __atomic_exchange_n(&counter->level, 0, __ATOMIC_RELAXED), __ATOMIC_RELAXED);
}
