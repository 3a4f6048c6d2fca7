/* Tells, without communication, which MPI job this process belongs to. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/store.h"

const char *rs_host_name(void) {
  static char name[128];
  if (*name) return name;
  if (gethostname(name, sizeof name - 1) || !*name) strcpy(name, "host");
  for (char *letter = name; *letter; letter++)
    if (*letter == '/' || (letter == name && *letter == '.') || !isgraph((unsigned char)*letter)) *letter = '_';
  return name;
}

static uint64_t hash_text(uint64_t seed, const char *text) { return text ? rs_hash(seed, text, strlen(text)) : seed; }

/* Hydra gives its ranks no job id, but all proxies of one launch report to the same address. */
static uint64_t hydra_launch(void) {
  struct ucred proxy = {.pid = getppid()};
  socklen_t size = sizeof proxy;
  if (getenv("PMI_FD")) getsockopt(atoi(getenv("PMI_FD")), SOL_SOCKET, SO_PEERCRED, &proxy, &size);
  char path[64], words[4096] = "";
  snprintf(path, sizeof path, "/proc/%d/cmdline", (int)proxy.pid);
  int file = open(path, O_RDONLY | O_CLOEXEC);
  ssize_t length = file < 0 ? 0 : read(file, words, sizeof words - 2);
  if (file >= 0) close(file);
  for (const char *word = words; word < words + length; word += strlen(word) + 1) {
    const char *value = word + strlen(word) + 1;
    if (!strcmp(word, "--control-port")) return hash_text(1, value);
  }
  return 0;
}

/* 0 where the launcher gives nothing that tells two of its jobs apart. A launcher's ranks inherit the variables of the
 * batch system around it, so those come last. */
static uint64_t launch_identity(void) {
  if (getenv("I_MPI_HYDRA_UUID")) return hash_text(1, getenv("I_MPI_HYDRA_UUID"));
  bool speaks_pmi = getenv("PMI_FD") || getenv("PMI_PORT");
  uint64_t hydra = speaks_pmi ? hydra_launch() : 0;
  if (hydra) return hydra;
  if (getenv("PMIX_NAMESPACE"))
    return hash_text(hash_text(1, getenv("PMIX_NAMESPACE")), getenv("OMPI_MCA_orte_precondition_transports"));
  if (getenv("PALS_APID")) return hash_text(1, getenv("PALS_APID"));
  if (getenv("FLUX_JOB_ID")) return hash_text(1, getenv("FLUX_JOB_ID"));
  if (getenv("SLURM_STEP_ID")) return hash_text(hash_text(1, getenv("SLURM_JOB_ID")), getenv("SLURM_STEP_ID"));
  return speaks_pmi ? 0 : rs_mix(hash_text(getpid(), rs_host_name()), rs_nanoseconds(CLOCK_REALTIME));
}

/* A client of a network file system can answer the first question from its cache, but never the second. */
static bool make_folder(const char *path) { return !access(path, F_OK) || !mkdir(path, 0777) || errno == EEXIST; }

/* Whether this host's file shows that a process with our rank has been through Init, as where a rank is a script that
 * runs two programs. That one cannot be of our job, whose Init is still waiting for us. */
static bool rank_has_run_here(const char *folder) {
  char path[PATH_MAX + 160];
  snprintf(path, sizeof path, "%s/%s.host", folder, rs_host_name());
  int file = open(path, O_RDONLY | O_CLOEXEC), rank = rs_launcher_rank();
  if (file < 0) return false;
  struct {
    rs_chunk_record chunk;
    rs_process_record process;
  } start;
  bool found = false;
  for (off_t at = RS_FILE_ALIGNMENT; !found && pread(file, &start, sizeof start, at) == sizeof start;) {
    bool is_chunk = start.chunk.magic == RS_FILE_CHUNK_MAGIC && start.chunk.bytes;
    found = is_chunk && !start.chunk.ordinal && start.process.size && rank >= 0 && start.process.launcher_rank == rank;
    at += is_chunk ? start.chunk.bytes : RS_FILE_ALIGNMENT;
  }
  close(file);
  return found;
}

/* Where jobs with one identity may run on different hosts, each rank must leave a mark that all hosts see. */
static bool claim_rank(const char *folder) {
  char path[PATH_MAX + 32];
  snprintf(path, sizeof path, "%s/.rank%d", folder, rs_launcher_rank());
  int mark = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (mark < 0) return errno != EEXIST;
  close(mark);
  return true;
}

/* Jobs with the same identity follow each other, so a rank belongs to the first in which its number is still free. */
const char *rs_job_folder(void) {
  static char folder[PATH_MAX];
  if (*folder) return folder;
  const char *run = getenv("RANKSCOPE_OUTPUT");
  uint64_t identity = launch_identity();
  /* Hydra's spawned children have their parent's proxy. */
  bool ambiguous = !identity || getenv("PMI_SPAWNED");
  if (ambiguous) identity = rs_mix(identity, rs_launcher_size());
  char path[PATH_MAX];
  if (strlen(run) > PATH_MAX - 256) return errno = ENAMETOOLONG, NULL;
  snprintf(path, sizeof path, "%s/jobs", run);
  if (!make_folder(run) || !make_folder(path)) return NULL;
  for (uint64_t generation = 0;; generation++) {
    snprintf(path, sizeof path, "%s/jobs/%010llx", run, (unsigned long long)(rs_mix(identity, generation) >> 24));
    if (!make_folder(path)) return NULL;
    if (ambiguous ? claim_rank(path) : !rank_has_run_here(path)) return strcpy(folder, path);
  }
}
