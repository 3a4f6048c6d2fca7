/* Where records live: the job's folder, the host's file, its staging in memory, and the heartbeat. */
#pragma once
#include "base/process.h"

#pragma GCC visibility push(hidden)

/* The folder of this MPI job inside the run folder, made if need be; NULL with errno if that fails. */
const char *rs_job_folder(void);
/* This host's name, fit for a file name. */
const char *rs_host_name(void);

/* The host's file in the job's folder. */
const char *rs_store_path(void);
/* Opens the host's file and sets `rs_header` and `rs_process`, or says why it cannot. */
bool rs_store_open(void);
void rs_store_initialised(void);
void rs_store_finalizing(void);
/* The process is done with MPI, or (`urgent`) is about to end the whole job. */
void rs_store_leave(bool urgent);
/* A zeroed record. Holding the lock, fill it and then call `rs_commit`, which lets readers see it. When the file cannot
 * grow, the record is private and its ref 0. Only a record above 32 KiB may be NULL. */
void *rs_record(unsigned kind, size_t bytes, rs_ref *ref);
void rs_commit(void);
#define RS_RECORD(name, kind, ref) ((rs_##name##_record *)rs_record(kind, sizeof(rs_##name##_record), ref))
/* Adds a `text` record with one of the RS_TOPIC_ topics. */
void rs_add_text(uint32_t topic, const void *bytes, size_t length);
/* Like `rs_say`, but once for the whole host. */
void rs_warn_once(const char *what, int error);

void rs_heartbeat_start(void);
/* Stamps the time, the clock's rate and the use of resources. */
void rs_beat(void);
/* CPU time and the program's threads count from here, the end of Init. */
void rs_start_resources(void);

/* ---- For the files of this folder ---- */

#define RS_SECOND 1000000000ull

/* The descriptor of the file that the records are in, or -1 with errno if the program has closed it. */
int rs_store_file(void);

/* Gives the staged file a name in the job's folder, the same for all that share it, and writes that to `path`. */
bool rs_staging_start(const char *folder, char *path, size_t size);
/* Called by the heartbeat. */
void rs_copy_if_due(void);

/* A nameless file in host memory, the same for all of this user's processes that come with this key at one time. */
int rs_meet(uint64_t key);
/* Sleeps for up to this long, and meanwhile hands the file to those that ask for it. */
void rs_attend_meeting(int milliseconds);
/* Not while `rs_attend_meeting` runs. */
void rs_end_meeting(void);

#pragma GCC visibility pop
