/* From Init to the end of the process. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "calls/call.h"
#include "coordination/coordination.h"
#include "lifecycle/lifecycle.h"
#include "regions/regions.h"
#include "sampling/sampling.h"
#include "unwind/unwind.h"

/* How many of MPI_Init and the MPI sessions have been started and not yet finalized. */
static int instances;
static bool forked, has_world;

static bool lists(const char *list, const char *name) {
  for (size_t length; name && *list; list += length + (list[length] == ',')) {
    length = strcspn(list, ",");
    if (strlen(name) == length && !strncasecmp(list, name, length)) return true;
  }
  return false;
}

static void read_settings(void) {
  rs_user_limit = rs_number_setting("RANKSCOPE_LIMIT", INT32_MAX, 0);
  const char *excluded = rs_setting("RANKSCOPE_EXCLUDE");
  if (!excluded) return;
  rs_add_text(RS_TOPIC_EXCLUDED, excluded, strlen(excluded));
  for (unsigned id = 0; id < RS_FUNCTIONS; id++)
    rs_functions[id].excluded = lists(excluded, rs_facts[id].names[RS_NAME_MPI]) ||
                                lists(excluded, rs_facts[rs_facts[id].base].names[RS_NAME_MPI]) ||
                                lists(excluded, rs_facts[id].group);
}

/* A child shares its parent's mapping, and must not write to it. But it may carry on in the parent's place, and the
 * other ranks then wait for it in the added barriers. */
static void in_forked_child(void) {
  forked = true;
  rs_modes = RS_MODE_OFF | (rs_modes & RS_MODE_PROBE_COLLECTIVES);
  rs_close_kept_descriptors();
  rs_forget_code_readers();
}

static void set_state(uint32_t state) {
  uint32_t previous = rs_process->state;
  rs_process->state = state;
  rs_pause(0, true);
  rs_store_state_changed(previous);
}

static void describe_process(void) {
  char command[4096];
  size_t length = rs_read_file("/proc/self/cmdline", command, sizeof command);
  if (length > 0) rs_add_text(RS_TOPIC_COMMAND, command, length);
  rs_process->launcher_rank = rs_launcher_rank();
  rs_process->launcher_size = rs_launcher_size();
  rs_process->pid = getpid();
  rs_process->handle_bytes = sizeof(MPI_Request);
  rs_process->any_source = MPI_ANY_SOURCE;
  rs_process->proc_null = MPI_PROC_NULL;
  rs_process->root = MPI_ROOT;
  rs_process->any_tag = MPI_ANY_TAG;
}

static void prepare_thread(rs_thread *thread) {
  rs_stacks_prepare(thread);
  rs_counters_prepare(thread);
}

static void finish_thread(rs_thread *thread) {
  rs_regions_thread_ends(thread);
  rs_stacks_thread_ends(thread);
}

void rs_before_init(void) {
  static bool tried;
  if (tried || !rs_destination()) return;
  tried = true;
  rs_at_site = !rs_setting("RANKSCOPE_OUTPUT");
  int saved = errno;
  rs_choose_clock();
  if (rs_library_matches(true) && rs_store_open()) {
    pthread_atfork(NULL, NULL, in_forked_child);
    describe_process();
    read_settings();
    rs_threads_start(prepare_thread, finish_thread);
    rs_comm_cache_start();
    rs_objects_start();
    rs_heartbeat_start();
    rs_process->init_entered = rs_now();
    rs_set_modes(RS_MODE_UNCREDITED | (rs_cycle_clock_trusted ? 0 : RS_MODE_SYSTEM_CLOCK), true);
    rs_set_modes(RS_MODE_OFF, false);
  }
  errno = saved;
}

/* Records the CPUs on which any of the rank's threads may run. OMP_PROC_BIND pins each thread to one CPU, and most of
 * them start after Init, so Finalize does this again. The last record counts. */
static void record_cpus(void) {
  cpu_set_t cpus[8], of_thread[8];
  if (sched_getaffinity(0, sizeof cpus, cpus)) return;
  RS_FOR_SAMPLED_THREADS(thread) {
    pid_t tid = __atomic_load_n(&thread->tid, __ATOMIC_RELAXED);
    if (tid > 0 && !sched_getaffinity(tid, sizeof of_thread, of_thread)) CPU_OR_S(sizeof cpus, cpus, cpus, of_thread);
  }
  size_t bytes = sizeof cpus;
  while (bytes && !((const char *)cpus)[bytes - 1]) bytes--;
  rs_add_text(RS_TOPIC_CPU_SET, cpus, bytes);
}

static void describe_rank(void) {
  RS_PMPI(Group_size)(rs_world_group, &rs_process->size);
  RS_PMPI(Group_rank)(rs_world_group, &rs_process->rank);
  char *version = rs_allocate(MPI_MAX_LIBRARY_VERSION_STRING);
  int length;
  RS_PMPI(Get_library_version)(version, &length);
  rs_add_text(RS_TOPIC_LIBRARY, version, strcspn(version, "\n"));
  rs_release(version, MPI_MAX_LIBRARY_VERSION_STRING);
  record_cpus();
}

static void measure_clock(void) {
  rs_beat();
  rs_ticks least = UINT64_MAX;
  for (int round = 0; round < 8; round++) {
    rs_ticks first = rs_now(), last = first;
    for (int i = 0; i < 32; i++) last = rs_now();
    if (last - first < least) least = last - first;
  }
  rs_process->timer_ticks = least / 16.0;
  rs_find_coarse_clock();
  rs_spin_ticks = 2 * rs_process->timer_ticks;
  /* The power of two between 1 and 2 microseconds. */
  rs_process->slow_ticks = 1ull << (63 - __builtin_clzll((uint64_t)(2e-6 / rs_process->seconds_per_tick) | 1));
}

static void join_world(void) {
  int level = MPI_THREAD_SINGLE;
  MPI_Comm parent;
  has_world = true;
  rs_mark_job_started();
  rs_communicators_start();
  RS_PMPI(Query_thread)(&level);
  RS_PMPI(Comm_get_parent)(&parent);
  if (parent != MPI_COMM_NULL) rs_flag(RS_FLAG_SPAWNED);
  if (level == MPI_THREAD_MULTIPLE) rs_flag(RS_FLAG_THREAD_MULTIPLE);
  if (!rs_status_is_readable()) rs_set_modes(RS_MODE_QUERY_STATUS, true);
}

static void start_wall_time(const void *session) {
#ifdef RS_HAS_Session_init
  if (session) RS_PMPI(Group_from_session_pset)(*(const MPI_Session *)session, "mpi://WORLD", &rs_world_group);
#endif
  if (!session) RS_PMPI(Comm_group)(MPI_COMM_WORLD, &rs_world_group);
  describe_rank();
  measure_clock();
}

void rs_after_init(const void *session) {
  int saved = errno;
  bool first = instances++ == 0, again = rs_process->init_left;
  if (first) start_wall_time(session);
  if (session) {
    /* Each session has its own level of threading, so the highest is assumed. */
    rs_flag(RS_FLAG_THREAD_MULTIPLE);
    rs_set_modes(RS_MODE_QUERY_STATUS, true);
  } else {
    join_world();
  }
  if (rs_process->flags & RS_FLAG_THREAD_MULTIPLE) rs_set_modes(RS_MODE_THREADS | RS_MODE_LOCKS, true);
  if (first && !again) {
    if (rs_setting_is("RANKSCOPE_PAUSED", "1")) rs_set_modes(RS_MODE_PAUSED, true);
    rs_count_early_calls();
    rs_trace_start(rs_start_communicating(has_world));
    rs_pvars_start();
    rs_sampling_start();
    rs_start_resources();
    rs_process->init_left = rs_now();
  }
  if (first) {
    rs_process->finalize_entered = rs_process->finalize_left = 0;
    set_state(RS_STATE_RUNNING);
    rs_set_modes(RS_MODE_UNCREDITED, false);
    if (again) rs_heartbeat_start(), rs_sampling_start();
    rs_regions_start();
  }
  errno = saved;
}

void rs_before_finalize(void) {
  if (instances <= 0 || --instances || rs_process->state == RS_STATE_ABORTED) return;
  if (rs_sampled_alive > 1) record_cpus();
  rs_sampling_stop();
  rs_regions_finish();
  rs_beat();
  rs_set_modes(RS_MODE_UNCREDITED, true);
  rs_process->finalize_entered = rs_now();
  rs_pvars_finish();
  set_state(RS_STATE_FINALIZING);
}

void rs_after_finalize(void) {
  if (rs_process->state != RS_STATE_FINALIZING) return;
  int saved = errno;
  rs_beat();
  rs_process->finalize_left = rs_now();
  set_state(RS_STATE_FINISHED);
  errno = saved;
}

static void end_early(uint32_t state) {
  rs_sampling_stop();
  rs_beat();
  rs_process->ended = rs_now();
  set_state(state);
}

void rs_before_abort(int code) {
  if (!rs_process || forked || rs_process->state == RS_STATE_ABORTED) return;
  rs_process->abort_code = code;
  end_early(RS_STATE_ABORTED);
}

/* This tears nothing down: another library's destructor may yet call Finalize. */
__attribute__((destructor)) static void at_exit(void) {
  if (rs_process && !forked && rs_process->state == RS_STATE_RUNNING) end_early(RS_STATE_EXITED);
}
