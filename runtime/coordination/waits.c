/* Measuring waits, in place of estimating them. */
#include "coordination/coordination.h"

void rs_probe_first(rs_thread *thread, MPI_Comm handle, int source, int tag) {
  /* Bad arguments are left for the receive itself to report. */
  rs_comm *comm = rs_find_comm(thread, RS_KEY(handle), false);
  if (comm == &rs_no_comm || ((uint32_t)source >= comm->peers && source != MPI_ANY_SOURCE)) return;
  if (tag < 0 && tag != MPI_ANY_TAG) return;
  /* A probe may look before it lets MPI take in what has already arrived, so one miss proves nothing. */
  int found = 0;
  for (int tries = 0; tries < 2 && !found; tries++)
    if (RS_PMPI(Iprobe)(source, tag, handle, &found, MPI_STATUS_IGNORE) != MPI_SUCCESS) return;
  if (found) return;
  RS_PMPI(Probe)(source, tag, handle, MPI_STATUS_IGNORE);
  thread->probed_wait = rs_now() - thread->record->entered;
}

void rs_barrier_first(rs_thread *thread, MPI_Comm handle) {
  /* Processes outside the world took no part in the roll call. */
  rs_comm *comm = rs_find_comm(thread, RS_KEY(handle), false);
  if (comm == &rs_no_comm || comm->has_outsiders) return;
  RS_PMPI(Barrier)(handle);
  thread->probed_wait = rs_now() - thread->record->entered;
}
