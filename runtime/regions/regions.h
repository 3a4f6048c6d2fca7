/* The program's own regions and user counters, and MPI_T performance variables. */
#pragma once
#include "threads/threads.h"

#pragma GCC visibility push(hidden)

void rs_regions_start(void);
void rs_regions_finish(void);
void rs_regions_thread_ends(rs_thread *thread);
void rs_pvars_start(void);
void rs_pvars_sample(rs_thread *thread);
void rs_pvars_finish(void);

#pragma GCC visibility pop
