/* The modes in which the probe itself communicates: the roll call, and measured waiting. */
#pragma once
#include "handles/handles.h"

#pragma GCC visibility push(hidden)

/* Turns on the modes that were asked for. Those that need every rank stay off unless a roll call, made without MPI,
 * finds them all; this tells whether it did. */
bool rs_start_communicating(bool has_world);

/* Measure waiting with an MPI_Probe before a receive, or a barrier before a collective. They run once the clock of
 * that call has started, and set `thread->probed_wait`. */
void rs_probe_first(rs_thread *thread, MPI_Comm comm, int source, int tag);
void rs_barrier_first(rs_thread *thread, MPI_Comm comm);
/* The other ranks wait in the added barrier, so a rank enters it even under RS_MODE_OFF. `stack` is the caller's. */
void rs_barrier_unrecorded(MPI_Comm comm, rs_word stack);

#pragma GCC visibility pop
