/* Decides which cheap calls go untimed, and what time they are given.
 *
 * Reading the clock twice costs more than MPI_Comm_rank, an empty poll or a flush of nothing. So where a thread calls
 * such a function again and again, a timed call is followed by a run of about 64 that are counted but not timed. Each
 * of those is given the time of the timed one. Three rules keep the totals right:
 *
 * - The coarse clock, which moves at each tick of the kernel, is compared around each untimed
 * call. If it has moved, the real clock is read at the end. So no call longer than a tick is missed.
 * - The same is done for a poll that finds something, which also ends the run.
 * - After a slow call that the coarse clock might have missed, all calls of the function are timed for up to 100 times
 *   as long as it took. So a function whose slow calls would lose more than 1% of the time stays timed.
 *
 * Say that polls come every 50 ns, and the last timed one ended at 1,000 ns. The 10th after it finds a message, and
 * ends at 900,000 ns. It is taken to have begun on pace, at about 1,500 ns, and the polls of the next 90 ms are all
 * timed. */
#include "calls/call.h"

enum {
  /* The length of a run is drawn from 32 to 95, so that the timed call is not always the same one of a loop. */
  SHORTEST_RUN = 32,
  RUN_BITS = 6,
  TIMED_PER_SLOW = 100,
  /* A call of less than this many `slow_ticks`, about 50 us, may only have been interrupted. On a virtual machine that
   * takes 1% of all time, which must not keep every function timed. */
  INTERRUPT = 32,
  TIMED_PER_INTERRUPT = 50,
  /* The call state of untimed calls moves on by one tick each, which must be far less than they take. */
  LEAST_TIMER_TICKS = 16,
};

static rs_ticks later(rs_ticks a, rs_ticks b) { return a > b ? a : b; }

static unsigned untimed_so_far(const rs_pace *pace) { return pace->run - pace->untimed_left; }

static void time_all_for(rs_pace *pace, rs_ticks left, rs_ticks duration) {
  rs_ticks until = later(pace->timed_until, left) + duration, in_a_second = left + 1 / rs_process->seconds_per_tick;
  pace->timed_until = until < in_a_second ? until : in_a_second;
}

/* Answers a slow call by the time that others like it would lose. The longer they are, the more of them meet a tick. */
static void note_slow_call(rs_pace *pace, rs_ticks left, rs_ticks ticks) {
  bool ticked = pace->coarse_time != rs_coarse_clock();
  double unseen = 1 - ticks * rs_process->seconds_per_tick * 1e9 / rs_coarse_nanoseconds;
  pace->coarse_time = rs_coarse_clock();
  if (ticks >= INTERRUPT * rs_process->slow_ticks)
    time_all_for(pace, left, unseen > 0 ? TIMED_PER_SLOW * unseen * ticks : 0);
  else if (!ticked) time_all_for(pace, left, TIMED_PER_INTERRUPT * ticks);
}

static void end_run(rs_thread *thread, rs_pace *pace, rs_ticks left, bool idle) {
  thread->work->untimed_calls += untimed_so_far(pace);
  pace->streak = idle ? pace->streak + untimed_so_far(pace) + 1 : 0;
  if (!idle) pace->streak_began = left;
  pace->run = pace->untimed_left = 0;
}

void rs_pace_timed_call(rs_thread *thread, rs_pace *pace, rs_ticks left, bool idle) {
  rs_ticks ticks = left - pace->entered, slow = rs_process->slow_ticks;
  end_run(thread, pace, left, idle);
  if (!rs_coarse_words || rs_process->timer_ticks < LEAST_TIMER_TICKS) return end_run(thread, pace, left, false);
  if (ticks >= slow) return note_slow_call(pace, left, ticks);
  if (!idle) pace->finding = ticks;
  if (pace->streak < RS_LEAST_STREAK) return;

  pace->period = (left - pace->streak_began) / pace->streak;
  pace->streak = 0;
  pace->streak_began = left;
  pace->coarse_time = rs_coarse_clock();
  if (pace->period >= slow || left < pace->timed_until) return;
  /* A timed call includes one reading of the clock. In a loop of polls, too much time that was given is taken back. */
  rs_ticks reading = rs_process->timer_ticks / 2;
  pace->estimate = ticks > reading + 2 && !thread->polls.ahead ? ticks - reading : 2;
  pace->run = pace->untimed_left = SHORTEST_RUN + (left * RS_GOLDEN >> (64 - RUN_BITS));
}

rs_ticks rs_guess_entry(rs_thread *thread, rs_pace *pace, rs_ticks left, bool idle) {
  rs_ticks slow = rs_process->slow_ticks;
  rs_ticks entered = pace->streak_began + (untimed_so_far(pace) + 1) * pace->period - pace->estimate;
  /* With work between the calls, a small delay is more likely the work's than this call's. */
  if (entered >= left || (!thread->polls.spinning && left - entered < slow))
    entered = left - later(pace->estimate, idle ? 0 : pace->finding);
  entered = later(entered, later(thread->record->left, thread->record->polled) + 1);
  if (left - entered >= slow && idle) note_slow_call(pace, left, left - entered);
  /* Here the delay may also have been a pause of the program's, so such doubtful time is kept within 1%. */
  if (left - entered >= slow && !idle) time_all_for(pace, left, TIMED_PER_SLOW * (left - entered));
  end_run(thread, pace, left, idle);
  return entered;
}
