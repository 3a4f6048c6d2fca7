/* What the parts that keep the host's file share: job.c, store.c, staging.c, meeting.c and heartbeat.c. */
#pragma once
#include "runtime.h"

#pragma GCC visibility push(hidden)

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
