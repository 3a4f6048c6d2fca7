/* Compares the clocks of the hosts, in Init and again in Finalize, by the quickest of some round trips.
 *
 * One rank of each host is its timekeeper. The timekeepers form a wide tree below rank 0, and each compares its clock
 * with its parent's, so the time that this takes grows with the logarithm of the number of hosts. For example, of 200
 * timekeepers, numbers 1 to 64 ask number 0; then 65 to 128 ask number 1 while 129 to 192 ask number 2, and so on. */
#include "trace/trace.h"

enum { ROUND_TRIPS = 24, MOST_CHILDREN = 64, TAG = 1 };

static MPI_Comm timekeepers;

typedef struct {
  rs_ticks ticks;
  int64_t rank;
} reading;

static void answer_child(int child) {
  for (int trip = 0; trip < ROUND_TRIPS; trip++) {
    RS_PMPI(Recv)(NULL, 0, MPI_BYTE, child, TAG, timekeepers, MPI_STATUS_IGNORE);
    reading now = {rs_now(), rs_process->rank};
    RS_PMPI(Send)(&now, sizeof now, MPI_BYTE, child, TAG, timekeepers);
  }
}

static void ask_parent(int parent) {
  rs_trace_offset_record best = {.answered = UINT64_MAX};
  for (int trip = 0; trip < ROUND_TRIPS; trip++) {
    reading theirs = {0};
    rs_ticks sent = rs_now();
    RS_PMPI(Send)(NULL, 0, MPI_BYTE, parent, TAG, timekeepers);
    RS_PMPI(Recv)(&theirs, sizeof theirs, MPI_BYTE, parent, TAG, timekeepers, MPI_STATUS_IGNORE);
    rs_ticks answered = rs_now();
    if (answered - sent >= best.answered - best.sent) continue;
    best = (rs_trace_offset_record){
        .reference_rank = theirs.rank, .sent = sent, .answered = answered, .reference = theirs.ticks};
  }
  if (rs_modes & RS_MODE_OFF) return;
  rs_lock();
  rs_trace_offset_record *offset = RS_RECORD(trace_offset, RS_KIND_TRACE_OFFSET, NULL);
  best.head = offset->head;
  *offset = best;
  rs_commit();
  rs_unlock();
}

static void compare_clocks(void) {
  int self, count;
  RS_PMPI(Comm_rank)(timekeepers, &self);
  RS_PMPI(Comm_size)(timekeepers, &count);
  /* A low --limit narrows the tree, so that a few hosts can test a deep one. */
  int width = rs_limit(MOST_CHILDREN) < MOST_CHILDREN ? rs_limit(MOST_CHILDREN) : MOST_CHILDREN;
  if (self > 0) ask_parent((self - 1) / width);
  for (int child = self * width + 1; child <= (self + 1) * width && child < count; child++) answer_child(child);
}

#define UNUSED __attribute__((unused))

static int copy_nothing(MPI_Comm comm UNUSED, int key UNUSED, void *state UNUSED, void *value UNUSED, void *copy UNUSED,
                        int *copied) {
  *copied = 0;
  return MPI_SUCCESS;
}

static int compare_in_finalize(MPI_Comm comm UNUSED, int key UNUSED, void *value UNUSED, void *state UNUSED) {
  compare_clocks();
  return RS_PMPI(Comm_free)(&timekeepers);
}

/* The first process to claim the host file keeps its time. */
static bool claim_timekeeping(void) { return !__atomic_exchange_n(&rs_header->has_timekeeper, 1, __ATOMIC_SEQ_CST); }

void rs_trace_compare_clocks(void) {
  bool keeps_time = rs_process->rank == 0 && claim_timekeeping();
  RS_PMPI(Barrier)(MPI_COMM_WORLD);
  keeps_time |= claim_timekeeping();
  RS_PMPI(Comm_split)(MPI_COMM_WORLD, keeps_time ? 0 : MPI_UNDEFINED, rs_process->rank, &timekeepers);
  if (keeps_time) {
    compare_clocks();
    /* Finalize deletes the attributes of MPI_COMM_SELF, the oldest last. So this runs after the program's own hooks,
     * which may communicate, and it runs even in a rank that has stopped recording. */
    int key;
    RS_PMPI(Comm_create_keyval)(copy_nothing, compare_in_finalize, &key, NULL);
    RS_PMPI(Comm_set_attr)(MPI_COMM_SELF, key, NULL);
    RS_PMPI(Comm_free_keyval)(&key);
  }
  /* The ranks start together, so that none seems late because of this. */
  RS_PMPI(Barrier)(MPI_COMM_WORLD);
}
