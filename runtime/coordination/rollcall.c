/* A mode that communicates would hang if some rank lacked the probe, and MPI cannot be asked about that. So the ranks
 * first hold a roll call through the job's folder.
 *
 * The last rank of each host file to answer makes an empty file named RANKS.MODES.RANK: how many ranks it speaks for,
 * what they ask for, and its own rank. Whoever first sees that all have answered, or that the deadline has passed,
 * decides for everybody. For example, "3.2.1" and "1.2.3" add up to a job of four ranks that all ask for the same. */
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "coordination/coordination.h"
#include "store/store.h"

enum { FIRST_PAUSE_MICROSECONDS = 200, LONG_PAUSE_MICROSECONDS = 100000 };

/* Answers the roll call, and gives true to the rank that has written the answer for its whole host file. Init
 * returns only once all ranks have entered it, so by now all of them have opened that file. */
static bool answer(const char *folder, uint32_t modes) {
  __atomic_or_fetch(&rs_header->asked_modes, modes, __ATOMIC_SEQ_CST);
  __atomic_add_fetch(&rs_header->unreported, 1, __ATOMIC_SEQ_CST);
  uint32_t answered = __atomic_add_fetch(&rs_header->answered, 1, __ATOMIC_SEQ_CST);
  if (answered != __atomic_load_n(&rs_header->attached, __ATOMIC_SEQ_CST)) return false;
  char name[48];
  uint32_t ranks = __atomic_exchange_n(&rs_header->unreported, 0, __ATOMIC_SEQ_CST);
  snprintf(name, sizeof name, "%u.%u.%d", ranks, __atomic_load_n(&rs_header->asked_modes, __ATOMIC_SEQ_CST),
           rs_process->rank);
  return rs_make_file(folder, name);
}

static long count_answers(const char *folder, uint32_t modes) {
  long total = 0;
  DIR *listing = opendir(folder);
  for (struct dirent *entry; listing && (entry = readdir(listing));) {
    unsigned ranks, its_modes;
    if (sscanf(entry->d_name, "%u.%u.", &ranks, &its_modes) == 2 && its_modes == modes) total += ranks;
  }
  if (listing) closedir(listing);
  return total;
}

/* `modes` has one bit for each combination of modes. So if the ranks of a host ask for different modes, their answer
 * has several bits, and no rank counts it. */
static bool all_have_probe(uint32_t modes) {
  char folder[PATH_MAX];
  if (!rs_job_is_certain() || !rs_started_folder(folder)) return false;
  /* A decision that came before our answer did not count us. It is either "some" or another job's. */
  if (rs_decision(folder, "decision", "all", false) != RS_UNDECIDED) return false;
  bool speaks = answer(folder, modes);
  uint64_t deadline = rs_nanoseconds(CLOCK_MONOTONIC) + 5 * RS_SECOND + 2000000ull * rs_process->size;
  for (unsigned pause = FIRST_PAUSE_MICROSECONDS;; pause *= pause < LONG_PAUSE_MICROSECONDS ? 2 : 1) {
    bool all = speaks && count_answers(folder, modes) == rs_process->size;
    if (!all && rs_nanoseconds(CLOCK_MONOTONIC) > deadline)
      return rs_decision(folder, "decision", "some", true) == RS_OVERRULED;
    enum rs_decision decision = rs_decision(folder, "decision", "all", all);
    if (decision != RS_UNDECIDED || rs_nanoseconds(CLOCK_MONOTONIC) > deadline + RS_SECOND)
      return decision == RS_AGREED;
    usleep(pause);
  }
}

bool rs_start_communicating(bool has_world) {
  if (rs_at_site) return false;
  bool measures = rs_setting_is("RANKSCOPE_PROBE_WAITS", "1"), traces = rs_setting_is("RANKSCOPE_TRACE", "1");
  if (measures) rs_set_modes(RS_MODE_PROBE_RECEIVES, true), rs_flag(RS_FLAG_PROBED_RECEIVES);
  if (!measures && !traces) return false;
  if (!has_world || !all_have_probe(1u << (measures + 2 * traces))) return rs_flag(RS_FLAG_NOT_ALL_PRESENT), false;
  if (measures) rs_set_modes(RS_MODE_PROBE_COLLECTIVES, true), rs_flag(RS_FLAG_PROBED_COLLECTIVES);
  return true;
}
