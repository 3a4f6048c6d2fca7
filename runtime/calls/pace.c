/* Decides which cheap calls go untimed, and what time they are given.
 *
 * Reading the clock twice costs more than MPI_Comm_rank, an empty poll or a flush of nothing. So where a thread calls
 * such a function again and again, a timed call is followed by a batch of about 64 that are counted but not timed. Each
 * of those is given the time of the timed one, which is right on average. Three rules keep rare, slow calls from making
 * that average uncertain:
 *
 * - The coarse clock, which moves at each tick of the kernel, is compared around each untimed call. If it has moved,
 *   the real clock is read at the end. So no call longer than a tick is missed.
 * - The same is done for a poll that finds something, which also ends the batch.
 * - After a slow call, all calls of the function are timed for up to 100 times as long as it took. So a function whose
 *   slow calls could be off by 1% of the time stays timed.
 *
 * Say that polls come every 50 ns, and the last timed one ended at 1,000 ns. The 10th after it finds a message, and
 * ends at 900,000 ns. It is taken to have begun on pace, at about 1,500 ns, and all polls of the next 90 ms are timed.
 */
#include "calls/call.h"

enum {
  /* The length of a batch is drawn from 32 to 95, so that the timed call is not always the same one of a loop. */
  SHORTEST_BATCH = 32,
  BATCH_BITS = 6,
  /* From this many `slow_ticks` on, about 200 us, a call is long: too rare for one timed call to stand for a batch. */
  LONG_CALL = 128,
  /* For each tick of a long call, calls are timed for this many. For shorter ones it is less, in proportion. */
  TIMED_PER_LONG = 100,
  /* The call state of untimed calls moves on by one tick each, which must be far less than they take. */
  LEAST_TIMER_TICKS = 16,
};

static rs_ticks later(rs_ticks a, rs_ticks b) { return a > b ? a : b; }

static unsigned untimed_so_far(const rs_pace *pace) { return pace->batch - pace->untimed_left; }

/* `unseen` is the chance that the coarse clock misses such a call. */
static void time_all_after(rs_pace *pace, rs_ticks left, rs_ticks slow_call, double unseen) {
  double length = (double)slow_call / (LONG_CALL * rs_process->slow_ticks);
  double duration = unseen > 0 ? TIMED_PER_LONG * unseen * (length < 1 ? length : 1) * slow_call : 0;
  rs_ticks until = later(pace->timed_until, left) + (rs_ticks)duration;
  rs_ticks in_a_second = left + (rs_ticks)(1 / rs_process->seconds_per_tick);
  pace->timed_until = until < in_a_second ? until : in_a_second;
}

static double chance_between_ticks(rs_ticks call) {
  return 1 - call * rs_process->seconds_per_tick * 1e9 / rs_coarse_nanoseconds;
}

static void end_batch(rs_thread *thread, rs_pace *pace, rs_ticks left, bool idle) {
  thread->work->untimed_calls += untimed_so_far(pace);
  pace->streak = idle ? pace->streak + untimed_so_far(pace) + 1 : 0;
  if (!idle) pace->streak_began = left;
  pace->batch = pace->untimed_left = 0;
}

void rs_pace_timed_call(rs_thread *thread, rs_pace *pace, rs_ticks left, bool idle) {
  rs_ticks ticks = left - pace->entered, slow = rs_process->slow_ticks;
  end_batch(thread, pace, left, idle);
  if (!rs_coarse_words || rs_process->timer_ticks < LEAST_TIMER_TICKS) return end_batch(thread, pace, left, false);
  bool owes_timing = left < pace->timed_until;
  if (ticks >= slow) time_all_after(pace, left, ticks, chance_between_ticks(ticks));
  else if (!idle) pace->successful_poll = ticks;
  if (pace->streak < RS_LEAST_STREAK) return;

  /* A call that has met a tick is seen in any case, and stands for no others. */
  bool stands_alone = ticks >= LONG_CALL * slow || (ticks >= slow && pace->coarse_time != rs_coarse_clock());
  pace->period = (left - pace->streak_began) / pace->streak;
  pace->streak = 0;
  pace->streak_began = left;
  pace->coarse_time = rs_coarse_clock();
  if (pace->period >= slow || owes_timing || stands_alone) return;
  /* A timed call includes one reading of the clock. In a loop of polls, too much time that was given is taken back, but
   * not what a slow call stands for: that makes up for the slow ones that were missed. */
  rs_ticks reading = rs_process->timer_ticks / 2;
  pace->estimate = ticks >= slow || (ticks > reading + 2 && !thread->polls.ahead) ? ticks - reading : 2;
  thread->polls.withheld = ticks > reading + pace->estimate ? ticks - reading - pace->estimate : 0;
  if (ticks >= slow) thread->polls.outside -= (rs_ticks)(SHORTEST_BATCH + (1 << BATCH_BITS)) * pace->estimate;
  pace->batch = pace->untimed_left = SHORTEST_BATCH + (left * RS_GOLDEN >> (64 - BATCH_BITS));
}

rs_ticks rs_guess_entry(rs_thread *thread, rs_pace *pace, rs_ticks left, bool idle) {
  rs_ticks slow = rs_process->slow_ticks;
  rs_ticks entered = pace->streak_began + (untimed_so_far(pace) + 1) * pace->period - pace->estimate;
  /* With work between the calls, a small delay is more likely the work's than this call's. */
  if (entered >= left || (!thread->polls.spinning && left - entered < slow))
    entered = left - later(pace->estimate, idle ? 0 : pace->successful_poll);
  entered = later(entered, later(thread->record->left, thread->record->polled) + 1);
  /* The delay of a poll that has found something may have been a pause of the program's, however long it was. */
  if (left - entered >= slow)
    time_all_after(pace, left, left - entered, idle ? chance_between_ticks(left - entered) : 1);
  end_batch(thread, pace, left, idle);
  return entered;
}
