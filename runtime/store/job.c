/* Finds, without communication, the folder of the MPI job that this process belongs to.
 *
 * The folder is named after what the launcher calls the job. Some launchers use a name again once its job has ended, so
 * each name has a series of folders, and a rank takes the first that shows no sign of another job. The signs are such
 * that all ranks of a job see one, or none does:
 *
 *   - The launcher's daemon on each host claims the folder with a token of its own. Another token is a sign.
 *   - Init returns only once all ranks have entered it. So a folder that is marked as started is a sign too.
 *   - So is a process with our rank that has been through Init, as where a rank is a script that runs two programs.
 *
 * For example, Hydra runs one job on n1 and n2, and the next on n1, n2 and n3 with the same port. The ranks on n1 and
 * n2 find the tokens of the earlier proxies, and those on n3 find the mark. All go on to the second folder. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/store.h"

static rs_launch launch;
static char job_folder[PATH_MAX];

const char *rs_host_name(void) {
  static char name[128];
  if (*name) return name;
  if (gethostname(name, sizeof name - 1) || !*name) strcpy(name, "host");
  for (char *letter = name; *letter; letter++)
    if (*letter == '/' || (letter == name && *letter == '.') || !isgraph((unsigned char)*letter)) *letter = '_';
  return name;
}

void rs_name_host_file(char *path, const char *folder, unsigned number) {
  if (number == 1) rs_format_path(path, "%s/%s.host", folder, rs_host_name());
  else rs_format_path(path, "%s/%s.%u.host", folder, rs_host_name(), number);
}

bool rs_make_file(const char *folder, const char *name) {
  char path[PATH_MAX];
  int file = rs_create_file(rs_format_path(path, "%s/%s", folder, name), O_WRONLY);
  return file >= 0 && !close(file);
}

/* A decision is a symbolic link. It leads to a file, since tools that copy a run folder fail on one that dangles. */
enum rs_decision rs_decision(const char *folder, const char *question, const char *answer, bool propose) {
  char path[PATH_MAX], found[32] = "";
  rs_format_path(path, "%s/%s", folder, question);
  if (propose && rs_make_file(folder, answer) && !symlink(answer, path)) return RS_AGREED;
  if (readlink(path, found, sizeof found - 1) < 0) return RS_UNDECIDED;
  return strcmp(found, answer) ? RS_OVERRULED : RS_AGREED;
}

static bool holds_our_rank(int file) {
  struct {
    rs_chunk_record chunk;
    rs_process_record process;
  } start;
  int rank = rs_launcher_rank();
  for (off_t at = RS_FILE_ALIGNMENT; rank >= 0 && pread(file, &start, sizeof start, at) == sizeof start;) {
    bool is_chunk = start.chunk.magic == RS_FILE_CHUNK_MAGIC && start.chunk.bytes;
    if (is_chunk && !start.chunk.ordinal && start.process.size && start.process.launcher_rank == rank) return true;
    at += is_chunk ? start.chunk.bytes : RS_FILE_ALIGNMENT;
  }
  return false;
}

static bool rank_has_run_here(const char *folder) {
  for (unsigned number = 1;; number++) {
    char path[PATH_MAX];
    rs_name_host_file(path, folder, number);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    bool found = holds_our_rank(file);
    close(file);
    if (found) return true;
  }
}

/* Opening the folder makes the client of a network file system forget that the mark was once missing. */
static bool has_started(const char *folder) {
  int opened = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (opened < 0) return false;
  bool marked = !faccessat(opened, ".started", F_OK, 0);
  close(opened);
  return marked;
}

static bool claim(const char *folder) {
  char claimant[32], token[32];
  snprintf(claimant, sizeof claimant, ".claim-%llx", (unsigned long long)launch.claimant);
  snprintf(token, sizeof token, ".token-%llx", (unsigned long long)launch.token);
  enum rs_decision decision = rs_decision(folder, claimant, token, false);
  if (decision != RS_UNDECIDED) return decision == RS_AGREED;
  /* Jobs that a program spawns at the same time share folders rank by rank, so the mark may be that of a sibling. */
  if (!launch.spawned && has_started(folder)) return false;
  return rs_decision(folder, claimant, token, true) != RS_OVERRULED;
}

const char *rs_join_job(void) {
  char user_folder[PATH_MAX];
  const char *run = rs_destination();
  if (strlen(run) > PATH_MAX - 256) return errno = ENAMETOOLONG, NULL;
  launch = rs_identify_launch();
  if (rs_at_site) run = rs_find_user_folder(user_folder, run, launch.name);
  if (!run || !rs_create_folder(run) || !rs_create_folder(rs_format_path(job_folder, "%s/jobs", run))) return NULL;
  for (uint64_t number = 0;; number++) {
    rs_format_path(job_folder, "%s/jobs/%012llx", run, (unsigned long long)(rs_mix(launch.name, number) >> 16));
    if (!rs_create_folder(job_folder)) return NULL;
    if ((!launch.token || claim(job_folder)) && !rank_has_run_here(job_folder)) return job_folder;
  }
}

bool rs_job_is_certain(void) { return !launch.ambiguous; }

void rs_mark_job_started(void) {
  char path[PATH_MAX];
  if (launch.token) rs_started_folder(path);
}

bool rs_started_folder(char *path) { return rs_create_folder(rs_format_path(path, "%s/.started", job_folder)); }
