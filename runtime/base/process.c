/* The state of this process that every folder reads. */
#include "base/process.h"

#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "base/files.h"

uint32_t rs_modes = RS_MODE_OFF;
rs_process_record *rs_process;
rs_header_record *rs_header;
rs_ticks rs_spin_ticks;
uint32_t rs_user_limit;
bool rs_at_site;

bool rs_opted_out(void) { return !rs_setting("RANKSCOPE_OUTPUT") && rs_setting("RANKSCOPE_OPT_OUT"); }

const char *rs_destination(void) {
  const char *own = rs_setting("RANKSCOPE_OUTPUT");
  return own || rs_opted_out() ? own : rs_setting("RANKSCOPE_SITE");
}

void rs_set_modes(uint32_t modes, bool on) {
  on ? __atomic_or_fetch(&rs_modes, modes, __ATOMIC_RELEASE) : __atomic_and_fetch(&rs_modes, ~modes, __ATOMIC_RELEASE);
}

void rs_flag(uint32_t flag) {
  if ((rs_process->flags & flag) != flag) __atomic_or_fetch(&rs_process->flags, flag, __ATOMIC_RELAXED);
}

uint32_t rs_limit(uint32_t stated) { return rs_user_limit ? rs_user_limit : stated; }

void rs_pause(uint32_t mode, bool on) {
  rs_lock();
  rs_set_modes(mode, on);
  bool paused = rs_modes & (RS_MODE_PAUSED | RS_MODE_FULL) && rs_process && rs_process->state == RS_STATE_RUNNING;
  if (paused && !rs_process->paused_since) rs_process->paused_since = rs_now();
  if (!paused && rs_process && rs_process->paused_since) {
    rs_process->paused_ticks += rs_now() - rs_process->paused_since;
    rs_publish();
    rs_process->paused_since = 0;
  }
  rs_unlock();
}

void rs_stop_recording(const char *path, int error) {
  if (!(rs_modes & RS_MODE_FULL)) rs_process->profile_error = error;
  rs_flag(RS_FLAG_OUT_OF_SPACE);
  rs_pause(RS_MODE_FULL, true);
  rs_report_failure(RS_OUTPUT_PROFILE, path, error, "recording stops here");
}

uint64_t rs_number_setting(const char *name, uint64_t most, uint64_t usual) {
  const char *text = rs_setting(name);
  if (!text) return usual;
  char *end;
  uint64_t number = strtoull(text, &end, 10);
  if (!*end && number >= 1 && number <= most) return number;
  if (rs_launcher_rank() <= 0)
    rs_say("%s=%s is ignored: it must be a whole number from 1 to %llu.", name, text, (unsigned long long)most);
  return usual;
}

static int first_number(const char *const *names) {
  for (; *names; names++)
    if (getenv(*names)) return atoi(getenv(*names));
  return -1;
}

int rs_launcher_rank(void) {
  return first_number((const char *[]){"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMI_ID", "PMIX_RANK", "PALS_RANKID",
                                       "FLUX_TASK_RANK", "SLURM_PROCID", NULL});
}

int rs_launcher_size(void) {
  return first_number(
      (const char *[]){"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "FLUX_JOB_SIZE", "SLURM_STEP_NUM_TASKS", NULL});
}

int rs_local_rank(void) {
  int rank = first_number((const char *[]){"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "PALS_LOCAL_RANKID",
                                           "FLUX_TASK_LOCAL_ID", "SLURM_LOCALID", NULL});
  return rank < 0 ? rs_launcher_rank() : rank;
}

static int add_thread_locals(struct dl_phdr_info *module, size_t size __attribute__((unused)), void *total) {
  for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; segment++)
    if (segment->p_type == PT_TLS) *(size_t *)total += segment->p_memsz + 2 * segment->p_align;
  return 0;
}

__thread bool rs_starting_own_thread;

bool rs_start_thread(void *(*work)(void *), const char *name) {
  /* The C library takes a thread's copy of all thread-local variables out of its stack. Fortran's can be huge. */
  size_t stack_bytes = 512 << 10;
  dl_iterate_phdr(add_thread_locals, &stack_bytes);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  /* The program's signals must keep going to the program's threads. */
  sigset_t all, before;
  pthread_t thread;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  rs_starting_own_thread = true;
  bool started = !pthread_create(&thread, &attributes, work, NULL);
  rs_starting_own_thread = false;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_attr_destroy(&attributes);
  if (started) pthread_setname_np(thread, name), pthread_detach(thread);
  return started;
}
