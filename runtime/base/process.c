/* The state of this process that every folder reads. */
#include "base/process.h"

#include <stdlib.h>

uint32_t rs_modes = RS_MODE_OFF;
rs_process_record *rs_process;
rs_header_record *rs_header;
rs_ticks rs_spin_ticks;
uint32_t rs_user_limit;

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

bool rs_claim_warning(void) {
  /* Without a shared header, the ranks can only agree that the first of them speaks. */
  return rs_header ? !__atomic_exchange_n(&rs_header->warned, 1, __ATOMIC_RELAXED) : rs_launcher_rank() <= 0;
}
