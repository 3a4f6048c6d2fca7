/* A mode that communicates would hang if some rank lacked the probe, and MPI cannot be asked about that.
 *
 * So each host puts into the job's folder how many of its ranks have answered, and whoever first sees all of them, or
 * the deadline pass, decides for everybody by making one symbolic link. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "coordination/coordination.h"

static MPI_Comm private_world;
static bool has_private_world;

MPI_Comm rs_private_world(void) { return has_private_world ? private_world : MPI_COMM_NULL; }

static void make_file(const char *folder, const char *name) {
  char path[PATH_MAX + 64];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
  if (file >= 0) close(file);
}

/* Entries are named COUNT.MODES.FILE, where FILE tells host files apart. Of a file's entries, the highest counts. */
static void answer(const char *folder, unsigned modes, uint32_t count) {
  char name[48];
  snprintf(name, sizeof name, "%u.%u.%llx", count, modes,
           (unsigned long long)rs_hash(0, rs_host_name(), strlen(rs_host_name())));
  make_file(folder, name);
}

/* The link leads to a file, since tools that copy a run folder fail on one that dangles. */
static bool decide(const char *folder, const char *decision, const char *verdict) {
  make_file(folder, verdict);
  return !symlink(verdict, decision) || errno == EEXIST;
}

static long answers(const char *folder, unsigned modes) {
  rs_map highest = {0};
  long total = 0;
  DIR *listing = opendir(folder);
  for (struct dirent *entry; listing && (entry = readdir(listing));) {
    unsigned count, its_modes;
    unsigned long long host;
    if (sscanf(entry->d_name, "%u.%u.%llx", &count, &its_modes, &host) != 3 || its_modes != modes) continue;
    void **known = rs_map_place(&highest, host);
    if (count > (rs_word)*known) total += count - (rs_word)*known, *known = (void *)(rs_word)count;
  }
  if (listing) closedir(listing);
  rs_map_clear(&highest);
  return total;
}

static bool all_present(unsigned modes) {
  char folder[PATH_MAX], decision[PATH_MAX + 16], verdict[8] = "";
  snprintf(folder, sizeof folder, "%s/.roll-call", rs_job_folder());
  snprintf(decision, sizeof decision, "%s/decision", folder);
  mkdir(folder, 0777);
  /* Init returns only once all ranks have entered it, and so have attached. */
  uint32_t count = __atomic_add_fetch(&rs_header->answered, 1, __ATOMIC_ACQ_REL);
  bool speaks = count == __atomic_load_n(&rs_header->attached, __ATOMIC_ACQUIRE);
  if (speaks) answer(folder, modes, count);

  uint64_t deadline = rs_nanoseconds(CLOCK_MONOTONIC) + 5000000000ull + 2000000ull * rs_process->size;
  for (unsigned pause = 200; readlink(decision, verdict, sizeof verdict - 1) < 0; pause += pause < 100000 ? pause : 0) {
    bool all = speaks && answers(folder, modes) == rs_process->size, late = rs_nanoseconds(CLOCK_MONOTONIC) > deadline;
    if (!all && !late) usleep(pause);
    else if (!decide(folder, decision, all ? "all" : "some")) return false;
  }
  return !strcmp(verdict, "all");
}

void rs_start_communicating(bool has_world) {
  bool probes = rs_setting_is("RANKSCOPE_PROBE_WAITS", "1"), traces = rs_setting_is("RANKSCOPE_TRACE", "1");
  if (probes) rs_set_modes(RS_MODE_PROBE_RECEIVES, true), rs_flag(RS_FLAG_PROBED_RECEIVES);
  if (!probes && !traces) return;
  if (!has_world || !all_present(probes | traces << 1)) return rs_flag(RS_FLAG_NOT_ALL_PRESENT);
  has_private_world = RS_PMPI(Comm_dup)(MPI_COMM_WORLD, &private_world) == MPI_SUCCESS;
  if (probes) rs_set_modes(RS_MODE_PROBE_COLLECTIVES, true), rs_flag(RS_FLAG_PROBED_COLLECTIVES);
}

void rs_stop_communicating(void) {
  if (has_private_world) RS_PMPI(Comm_free)(&private_world);
  has_private_world = false;
}
