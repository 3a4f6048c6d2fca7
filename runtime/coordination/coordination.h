/* The modes in which the probe itself communicates: the roll call, and measured waiting. */
#pragma once
#include "handles/handles.h"

#pragma GCC visibility push(hidden)

/* Turns on what was asked for. What needs all ranks is left off unless a roll call, made without MPI, finds them all.
 */
void rs_start_communicating(bool has_world);
void rs_stop_communicating(void);
/* A copy of the world for the probe alone, or MPI_COMM_NULL unless all ranks answered the roll call. */
MPI_Comm rs_private_world(void);
/* These run once the call's clock has started, and set `thread->probed_wait`. */
void rs_probe_first(rs_thread *thread, MPI_Comm comm, int source, int tag);
void rs_barrier_first(rs_thread *thread, MPI_Comm comm);

#pragma GCC visibility pop
