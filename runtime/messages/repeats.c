/* The ends of repeats that are too rare to be inlined. */
#include "messages/repeats.h"

void rs_leave_unusually(rs_entry *entry, rs_ticks entered, rs_ticks left, rs_word outer_guard) {
  rs_call call = {entry->thread, .entered = entered, .left = left, .outer_guard = outer_guard};
  rs_note_time(&call, entry);
  rs_leave(&call);
}

int rs_leave_otherwise(const rs_call *call, int code) {
  rs_leave(call);
  return code;
}
