/* Compares each host's clock with that of rank 0, by the quickest of some round trips. */
#include "coordination/coordination.h"
#include "trace/trace.h"

enum { ROUND_TRIPS = 24, TAG = 1 };

static void answer(MPI_Comm world, int rank) {
  for (int trip = 0; trip < ROUND_TRIPS; trip++) {
    RS_PMPI(Recv)(NULL, 0, MPI_BYTE, rank, TAG, world, MPI_STATUS_IGNORE);
    rs_ticks now = rs_now();
    RS_PMPI(Send)(&now, sizeof now, MPI_BYTE, rank, TAG, world);
  }
}

static void ask(MPI_Comm world) {
  rs_ticks best_sent = 0, best_answered = UINT64_MAX, best_reference = 0;
  for (int trip = 0; trip < ROUND_TRIPS; trip++) {
    rs_ticks reference = 0, sent = rs_now();
    RS_PMPI(Send)(NULL, 0, MPI_BYTE, 0, TAG, world);
    RS_PMPI(Recv)(&reference, sizeof reference, MPI_BYTE, 0, TAG, world, MPI_STATUS_IGNORE);
    rs_ticks answered = rs_now();
    if (answered - sent >= best_answered - best_sent) continue;
    best_sent = sent;
    best_answered = answered;
    best_reference = reference;
  }
  rs_ref ref;
  rs_lock();
  rs_trace_offset_record *offset = RS_RECORD(trace_offset, RS_KIND_TRACE_OFFSET, &ref);
  offset->sent = best_sent;
  offset->answered = best_answered;
  offset->reference = best_reference;
  rs_commit();
  rs_unlock();
}

/* The first process to claim it speaks for its host. Rank 0 speaks for its own, by claiming before the others may. */
static bool keeps_clock(void) {
  uint32_t keeper = 0, self = rs_process->pid;
  return __atomic_compare_exchange_n(&rs_header->clock_keeper, &keeper, self, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST);
}

void rs_trace_compare_clocks(void) {
  MPI_Comm world = rs_private_world();
  if (world == MPI_COMM_NULL) return;
  static bool chosen, keeper;
  int rank = rs_process->rank;
  if (!chosen) {
    if (rank == 0) keeps_clock();
    RS_PMPI(Barrier)(world);
    keeper = rank != 0 && keeps_clock();
    chosen = true;
  }
  /* The keepers take turns, highest first. The last round lets all ranks go on together. */
  for (int asking = keeper ? rank : 0, turn;;) {
    RS_PMPI(Allreduce)(&asking, &turn, 1, MPI_INT, MPI_MAX, world);
    if (turn == 0) return;
    if (rank == 0) answer(world, turn);
    if (rank == turn) ask(world), asking = 0;
  }
}
