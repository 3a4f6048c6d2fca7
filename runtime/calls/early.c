/* Calls that are made before Init, when there is no file to count them in yet. */
#include "calls/call.h"

static struct { uint64_t count, nanoseconds; } early[RS_FUNCTIONS];

void rs_count_early(unsigned id, uint64_t nanoseconds) {
  __atomic_add_fetch(&early[id].count, 1, __ATOMIC_RELAXED);
  __atomic_add_fetch(&early[id].nanoseconds, nanoseconds, __ATOMIC_RELAXED);
}

void rs_count_early_calls(void) {
  rs_thread *thread = rs_this_thread();
  for (unsigned id = 0; id < RS_FUNCTIONS; id++) {
    if (!early[id].count || rs_functions[id].excluded || rs_modes & RS_MODE_PAUSED) continue;
    rs_ticks ticks = early[id].nanoseconds * 1e-9 / rs_process->seconds_per_tick;
    rs_counter_key key = {rs_path_at(thread, id, NULL), .peer = RS_PEER_NONE, RS_ROLE_CALL};
    rs_cached_counter *counter = rs_find_counter(thread, key, 0);
    counter->record->count += early[id].count;
    counter->record->ticks += ticks;
    rs_note_unusual_time(counter, ticks / early[id].count);
  }
}
