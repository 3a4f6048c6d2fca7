/* The state of this process that every folder reads: its modes, its records, and its place in the launch. */
#pragma once
#include "base/base.h"
#include "layout.h"

#pragma GCC visibility push(hidden)

/* While any bit of `rs_modes` is set, calls leave the quick way through their wrapper; see calls/call.h. Each call
 * works by the bits that were set when it began. */
enum {
  /* No table may be touched: before Init, in a forked child, or once memory has run out. */
  RS_MODE_OFF = 1 << 0,
  /* Under MPI_THREAD_MULTIPLE: time in MPI is shared out between threads, and the table of objects is locked. */
  RS_MODE_THREADS = 1 << 1,
  RS_MODE_LOCKS = 1 << 2,
  RS_MODE_TRACE = 1 << 3,
  /* --probe-waits: an MPI_Probe goes before each blocking receive, and a barrier before each blocking collective. */
  RS_MODE_PROBE_RECEIVES = 1 << 4,
  RS_MODE_PROBE_COLLECTIVES = 1 << 5,
  RS_MODE_PAUSED = 1 << 6,
  /* The file cannot grow, or memory has run out. This is a pause without end, in which Finalize is still seen. */
  RS_MODE_FULL = 1 << 7,
  /* Outside the rank's wall time: calls are counted, but do not add to the rank's time in MPI. */
  RS_MODE_UNCREDITED = 1 << 8,
  /* The cycle counter is not trusted, so the time comes from `clock_gettime`. */
  RS_MODE_SYSTEM_CLOCK = 1 << 9,
  /* The bytes in a status cannot be read directly, so MPI is asked for them. */
  RS_MODE_QUERY_STATUS = 1 << 10,
  /* `rs_pvars_sample` is to be called before each recorded call. */
  RS_MODE_PVARS = 1 << 11,
  /* Only in a call's own modes: it has changed `rs_here.callbacks`, and changes it back. */
  RS_MODE_TOGGLES_CALLBACKS = 1 << 12,
};
extern uint32_t rs_modes;
void rs_set_modes(uint32_t modes, bool on);
/* NULL until Init is entered. */
extern rs_process_record *rs_process;
/* Polls that are at most this far apart are taken for a loop that does nothing but poll. */
extern rs_ticks rs_spin_ticks;
/* Sets an RS_FLAG_ bit in the process's record, from which the report makes a note. */
void rs_flag(uint32_t flag);
/* The value of RANKSCOPE_LIMIT, or 0. */
extern uint32_t rs_user_limit;
/* The default limit `stated`, or the value of RANKSCOPE_LIMIT if that is set. */
uint32_t rs_limit(uint32_t stated);
/* Stops timing and counting, with a bit of RS_MODE_PAUSED or RS_MODE_FULL, or goes on again. */
void rs_pause(uint32_t mode, bool on);
/* Ends recording for good because `path` could not be written, and tells the user and the report why. */
void rs_stop_recording(const char *path, int error);

/* The folder to record into: the user's own run folder, or else the site's. NULL if nothing is to be recorded. */
const char *rs_destination(void);
/* The user has asked for no run folder, and has opted out of the site's. The probe then wraps nothing. */
bool rs_opted_out(void);
/* The job is recorded only because the site records all jobs. The probe then prints nothing and never communicates. */
extern bool rs_at_site;

/* The value of an environment variable that holds a whole number from 1 to `most`. Gives `usual` if it is unset, and
 * also if it holds anything else, which the first rank then says. */
uint64_t rs_number_setting(const char *name, uint64_t most, uint64_t usual);

/* The rank and the number of ranks by the launcher's variables, or -1. */
int rs_launcher_rank(void);
int rs_launcher_size(void);
/* The same for the rank among those of its host. */
int rs_local_rank(void);
/* The header of the host's file, or NULL until that is open. */
extern rs_header_record *rs_header;

/* Starts a detached thread of the probe's own, with all signals blocked and at least 256 KiB of free stack. `name` is
 * what `top` and debuggers show, in up to 15 characters. */
bool rs_start_thread(void *(*work)(void *), const char *name);
/* True while the calling thread is in that function. */
extern __thread bool rs_starting_own_thread;

#pragma GCC visibility pop
