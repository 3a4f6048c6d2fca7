/* Measured waiting: a message probe before each blocking receive, and a barrier before each blocking collective. */
#include "coordination/coordination.h"

static void end_waiting(rs_thread *thread) {
  thread->probed_wait = rs_now() - thread->record->entered;
  thread->record->added_call = 0;
}

void rs_probe_first(rs_thread *thread, MPI_Comm handle, int source, int tag) {
  /* Bad arguments are left for the receive itself to report. */
  rs_comm *comm = rs_comm_of(RS_KEY(handle), false);
  if (comm == &rs_no_comm || ((uint32_t)source >= comm->peers && source != MPI_ANY_SOURCE)) return;
  if (tag < 0 && tag != MPI_ANY_TAG) return;
  /* A message probe may look before it lets MPI take in what has already arrived, so one miss proves nothing. */
  int found = 0;
  for (int tries = 0; tries < 2 && !found; tries++)
    if (RS_PMPI(Iprobe)(source, tag, handle, &found, MPI_STATUS_IGNORE) != MPI_SUCCESS) return;
  if (found) return;
  thread->record->added_call = RS_ADDED_MESSAGE_PROBE;
  RS_PMPI(Probe)(source, tag, handle, MPI_STATUS_IGNORE);
  end_waiting(thread);
}

/* Frees `group`. */
static bool is_in_world(MPI_Group group) {
  MPI_Group outside;
  int size = 1;
  RS_PMPI(Group_difference)(group, rs_world_group, &outside);
  RS_PMPI(Group_size)(outside, &size);
  if (size > 0) RS_PMPI(Group_free)(&outside);
  RS_PMPI(Group_free)(&group);
  return size == 0;
}

/* Processes outside the world took no part in the roll call, so a communicator with any of them gets no barrier. All
 * members must come to the same answer. So where the probe's table does not have it, MPI is asked. */
static bool ask_if_in_world(MPI_Comm handle) {
  MPI_Group group;
  int inter = 0;
  if (handle == MPI_COMM_WORLD) return true;
  if (handle == MPI_COMM_NULL || RS_PMPI(Comm_test_inter)(handle, &inter) != MPI_SUCCESS) return false;
  RS_PMPI(Comm_group)(handle, &group);
  if (!is_in_world(group)) return false;
  return !inter || (RS_PMPI(Comm_remote_group)(handle, &group), is_in_world(group));
}

void rs_barrier_first(rs_thread *thread, MPI_Comm handle) {
  /* A rank that has stopped recording does not see the calls of attribute callbacks, so no rank adds to those. */
  if (thread->record->nested) return;
  rs_comm *comm = rs_comm_of(RS_KEY(handle), false);
  if (comm == &rs_no_comm || rs_modes & RS_MODE_OFF ? !ask_if_in_world(handle) : comm->has_outsiders) return;
  thread->record->added_call = RS_ADDED_BARRIER;
  RS_PMPI(Barrier)(handle);
  end_waiting(thread);
}

void rs_barrier_unrecorded(MPI_Comm handle, rs_word stack) {
  rs_word outer_guard = rs_here.guard;
  rs_here.guard = stack;
  if (ask_if_in_world(handle)) RS_PMPI(Barrier)(handle);
  rs_here.guard = outer_guard;
}
