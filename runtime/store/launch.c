/* What each launcher leaves in its ranks that tells one of its jobs from another. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "store/store.h"

enum { STAT_PARENT = 4, STAT_START_TIME = 22 };

static uint64_t hash_text(uint64_t seed, const char *text) { return text ? rs_hash(seed, text, strlen(text)) : seed; }

/* A hash of the values of these variables. */
#define HASH_OF(...) hash_variables((const char *[]){__VA_ARGS__, NULL})
static uint64_t hash_variables(const char *const *names) {
  uint64_t hash = 1;
  for (; *names; names++) hash = hash_text(hash, getenv(*names));
  return hash;
}

/* A number that no other process gets. */
static uint64_t unique_number(void) {
  return rs_mix(hash_text(getpid(), rs_host_name()), rs_nanoseconds(CLOCK_REALTIME));
}

/* Hydra names no job. But its mpiexec loads the probe too, and passes its environment on, so the probe names the launch
 * there. It must not where an option may keep the variable from some of the ranks. */
__attribute__((constructor)) static void name_hydra_launch(int count, char **words) {
  char program[PATH_MAX] = "", name[20];
  if (strncmp(program_invocation_short_name, "mpi", 3) || !rs_destination()) return;
  if (readlink("/proc/self/exe", program, sizeof program - 1) < 0 || !strstr(program, "/mpiexec.hydra")) return;
  bool restricted = getenv("HYDRA_ENV") || getenv("HYDRA_CONFIG_FILE");
  for (int i = 1; i < count; i++)
    restricted |= strstr(words[i], "envnone") || strstr(words[i], "envlist") || strstr(words[i], "-configfile");
  snprintf(name, sizeof name, "%llx", (unsigned long long)unique_number());
  restricted ? unsetenv("RANKSCOPE_LAUNCH") : setenv("RANKSCOPE_LAUNCH", name, true);
}

/* A field of /proc/PID/stat, by its number in proc(5); or 0. The second is a name, which may hold spaces. */
static uint64_t process_fact(int pid, int field) {
  char path[PATH_MAX], text[1024];
  rs_read_file(rs_format_path(path, "/proc/%d/stat", pid), text, sizeof text);
  const char *at = strrchr(text, ')');
  for (int passed = 2; at && passed < field; passed++) at = strchr(at + 1, ' ');
  return at ? strtoull(at, NULL, 10) : 0;
}

/* A job with one daemon needs no agreement between hosts, so the daemon's token can make its name unique. */
static rs_launch by_daemon(rs_launch launch, const char *size, const char *local_size) {
  launch.name = hash_text(launch.name, getenv(size));
  if (!getenv(size) || !rs_setting_is(local_size, getenv(size))) return launch;
  return (rs_launch){.name = rs_mix(launch.name, launch.token)};
}

/* Where the launcher names no job, each rank claims its own number. Jobs that start at the same time may be mixed. */
static rs_launch by_rank(uint64_t name, bool spawned) {
  if (rs_setting_is("PMI_SIZE", "1")) return (rs_launch){.name = unique_number()};
  return (rs_launch){rs_mix(name, rs_launcher_size()), rs_launcher_rank(), unique_number(), true, spawned};
}

/* All proxies of a launch report to one port, which a later launch may get again. The name is 0 if this is no proxy of
 * Hydra's. */
static rs_launch read_hydra_proxy(int pid) {
  char path[PATH_MAX], words[4096] = "";
  size_t length = rs_read_file(rs_format_path(path, "/proc/%d/cmdline", pid), words, sizeof words - 1);
  rs_launch launch = {0};
  for (const char *word = words, *next; word < words + length; word = next) {
    next = word + strlen(word) + 1;
    if (!strcmp(word, "--control-port")) launch.name = hash_text(HASH_OF("RANKSCOPE_LAUNCH"), next);
    /* A batch system starts all proxies with one command, in which the id is -1. It starts one on each host. */
    if (!strcmp(word, "--proxy-id")) launch.claimant = hash_text(1, atoi(next) < 0 ? rs_host_name() : next);
  }
  if (launch.name) launch.token = rs_mix(pid, process_fact(pid, STAT_START_TIME));
  return launch;
}

/* The proxy is at the other end of PMI_FD. With -pmi-port there is none, and it is the nearest such ancestor. */
static rs_launch find_hydra_proxy(void) {
  struct ucred peer = {.pid = getppid()};
  socklen_t size = sizeof peer;
  if (getenv("PMI_FD")) getsockopt(atoi(getenv("PMI_FD")), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  for (int pid = peer.pid; pid; pid = process_fact(pid, STAT_PARENT)) {
    rs_launch launch = read_hydra_proxy(pid);
    if (launch.name || getenv("PMI_FD")) return launch;
  }
  return (rs_launch){0};
}

/* Clusters that share a file system use the same job ids. A requeued job keeps its id, and numbers its steps anew. */
#define SLURM_CONTEXT "SLURM_CLUSTER_NAME", "SLURM_RESTART_COUNT"

static rs_launch identify_pmix(const char *name) {
  if (!strncmp(name, "slurm.", 6)) return (rs_launch){.name = HASH_OF("PMIX_NAMESPACE", SLURM_CONTEXT)};
  /* Open MPI names a job after mpirun's pid. Version 4 also gives it a random key. */
  rs_launch launch = {.name = HASH_OF("PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports")};
  const char *server = getenv("PMIX_SERVER_URI2");
  if (strncmp(name, "prte", 4) || !server || getenv("OMPI_MCA_async_mpi_init")) return launch;
  /* In version 5 this reads "DAEMON;tcp4://ADDRESS:PORT", with a port that the kernel chose. */
  launch.claimant = rs_hash(1, server, strcspn(server, ";"));
  launch.token = hash_text(1, server);
  return by_daemon(launch, "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE");
}

/* A launcher's ranks inherit the variables of the batch system around it, so those come last. */
rs_launch rs_identify_launch(void) {
  bool speaks_pmi = getenv("PMI_FD") || getenv("PMI_PORT");
  rs_launch hydra = speaks_pmi ? find_hydra_proxy() : (rs_launch){0};
  /* Children that Hydra spawns may have their parent's proxy. */
  if (getenv("PMI_SPAWNED"))
    return by_rank(rs_mix(hydra.name, HASH_OF("RANKSCOPE_LAUNCH", "I_MPI_HYDRA_UUID", "PMI_JOBID")), true);
  if (getenv("I_MPI_HYDRA_UUID")) return (rs_launch){.name = HASH_OF("I_MPI_HYDRA_UUID")};
  if (hydra.name) return by_daemon(hydra, "PMI_SIZE", "MPI_LOCALNRANKS");
  if (getenv("PMIX_NAMESPACE")) return identify_pmix(getenv("PMIX_NAMESPACE"));
  if (getenv("MPISPAWN_MPIRUN_ID"))
    return (rs_launch){.name = HASH_OF("MPISPAWN_MPIRUN_ID", "MPISPAWN_MPIRUN_HOST", "MPISPAWN_CHECKIN_PORT")};
  if (getenv("PALS_APID")) return (rs_launch){.name = HASH_OF("PALS_APID")};
  if (getenv("FLUX_JOB_ID")) return (rs_launch){.name = HASH_OF("FLUX_JOB_ID")};
  /* A step of one task without PMI is a shell or a script, which may run many programs at once. */
  if (getenv("SLURM_STEP_ID") && (speaks_pmi || !rs_setting_is("SLURM_STEP_NUM_TASKS", "1")))
    return (rs_launch){.name = HASH_OF("SLURM_JOB_ID", "SLURM_STEP_ID", SLURM_CONTEXT)};
  if (!speaks_pmi) return (rs_launch){.name = unique_number()};
  /* A rank in a container may not see Hydra's proxy. */
  return getenv("RANKSCOPE_LAUNCH") ? (rs_launch){.name = HASH_OF("RANKSCOPE_LAUNCH")} : by_rank(0, false);
}
