/* Where records live: the job's folder, the host's file, its staging in memory, and the heartbeat. */
#pragma once
#include "base/files.h"
#include "base/process.h"

#pragma GCC visibility push(hidden)

#define RS_SECOND 1000000000ull

/* ---- launch.c, site.c, job.c: which job this is. Each `path` has space for PATH_MAX bytes. ---- */

typedef struct {
  /* The same in all ranks of a job. */
  uint64_t name;
  /* Where a later job can have the same name: who claims the job's folder for this rank, such as "the second proxy",
   * and a token by which that one differs from its like in other jobs. The token is 0 where the name is enough. */
  uint64_t claimant, token;
  /* `ambiguous`: a job that runs at the same time can have the same name. `spawned`: MPI_Comm_spawn started the job. */
  bool ambiguous, spawned;
} rs_launch;
rs_launch rs_identify_launch(void);

/* Finds or makes this user's run folder in the site's folder. Gives `path`, or NULL if there can be none. */
const char *rs_find_user_folder(char *path, const char *site, uint64_t job_name);
/* Finds or makes the folder of this MPI job inside the run folder. Gives NULL with errno if that fails. */
const char *rs_join_job(void);
/* False where ranks of another job may have joined the same folder. */
bool rs_job_is_certain(void);
/* Keeps later jobs out of the folder. Call it when MPI_Init has returned. */
void rs_mark_job_started(void);
/* Makes a folder inside the job's, which is also that mark, and names it in `path`. */
bool rs_started_folder(char *path);
/* This host's name, fit for a file name. */
const char *rs_host_name(void);
/* `number` counts from 1. It is higher only where the ranks of a host cannot all share one staged file. */
void rs_name_host_file(char *path, const char *folder, unsigned number);
bool rs_make_file(const char *folder, const char *name);

/* Lets processes on any hosts settle a question through a folder: the first answer that is proposed stands for good.
 * Tells how the standing answer compares with `answer`. A proposal that cannot be written leaves it undecided. */
enum rs_decision { RS_UNDECIDED, RS_AGREED, RS_OVERRULED };
enum rs_decision rs_decision(const char *folder, const char *question, const char *answer, bool propose);

/* ---- store.c: the host's file ---- */

/* The host's file in the job's folder. */
extern char rs_host_path[];
/* Opens the host's file and sets `rs_header` and `rs_process`, or says why it cannot. */
bool rs_store_open(void);
/* A descriptor of the file, opened again if the program has closed it; or -1 with errno. */
int rs_store_file(void);
/* Gives a zeroed record. Holding the lock, fill it and then call `rs_commit`, which lets readers see it. When the file
 * cannot grow, the record is private and its ref is 0. Only a record above 32 KiB may be NULL. */
void *rs_record(unsigned kind, size_t bytes, rs_ref *ref);
void rs_commit(void);
#define RS_RECORD(name, kind, ref) ((rs_##name##_record *)rs_record(kind, sizeof(rs_##name##_record), ref))
/* Adds a `text` record with one of the RS_TOPIC_ topics. */
void rs_add_text(uint32_t topic, const void *bytes, size_t length);

/* ---- staging.c: copying a staged file to the run folder ---- */

/* Sets `rs_host_path` to the name of the copies. For a new file it takes the first free one, whose number goes into
 * `rs_header->staged`. */
bool rs_staging_start(const char *folder);
/* Tells the store that this process has changed its `state`, so that a staged file is copied where that matters. */
void rs_store_state_changed(uint32_t previous);
/* The heartbeat calls this. It makes the regular copies if the copier does not. */
void rs_copy_if_overdue(void);
/* One round of the copier's work. Gives false when there will be no more. */
bool rs_copier_round(int file, bool rank_left, bool all_left);

/* ---- sharing.c, copier.c: one staged file for all ranks of a host ---- */

/* Gives the staged file of this job and host. The first rank to ask gets a new one, and must then call
 * `rs_share_staged_file`, with -1 if it cannot use it. */
int rs_find_staged_file(const char *folder, bool *is_new);
void rs_share_staged_file(int file);
/* Gives another descriptor of the file, or -1 if there is no copier. */
int rs_ask_for_staged_file(void);
/* Accepts a connection and sends the file over it. Gives the connection, or -1. */
int rs_hand_out_staged_file(int listener, int file);
bool rs_start_copier(int listener, int file);

/* ---- heartbeat.c ---- */

void rs_heartbeat_start(void);
/* If set, the heartbeat's thread calls this at each beat. */
extern void (*rs_on_heartbeat)(void);
/* Stamps the time, the clock's rate and the use of resources. */
void rs_beat(void);
/* CPU time and the program's threads count from here, the end of Init. */
void rs_start_resources(void);

#pragma GCC visibility pop
