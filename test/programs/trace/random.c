/* Random messages from a seed, by every way to send and to receive. Each carries its number among its sender's, and
 * each receiver prints what it got in the order of completion: "got RECEIVER SENDER NUMBER", into the file NAME.RANK.
 * usage: random SEED ROUNDS NAME. With seed 0, no request is cancelled. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST = 12, TAGS = 2, COMMS = 3, LONGEST = 3000 };
typedef struct {
  int from, to, comm, tag, length;
} message;

static int rank, size, sent, cancels;
static unsigned shared, own;
static MPI_Comm comms[COMMS];
static MPI_Status statuses[MOST];
static FILE *log_file;
static int out[MOST][LONGEST], in[MOST][LONGEST];

static int pick(unsigned *state, int choices) { return rand_r(state) % choices; }
/* The last communicator has the ranks in reverse. */
static int in_comm(int comm, int world) { return comm == COMMS - 1 ? size - 1 - world : world; }
static void got(const int *payload) { fprintf(log_file, "got %d %d %d\n", rank, payload[0], payload[1]); }

static void start_send(const message *m, int *payload, MPI_Request *request) {
  int to = in_comm(m->comm, m->to), way = pick(&own, 3);
  payload[0] = rank;
  payload[1] = sent++;
  if (way == 0) MPI_Isend(payload, m->length, MPI_INT, to, m->tag, comms[m->comm], request);
  if (way == 1) MPI_Issend(payload, m->length, MPI_INT, to, m->tag, comms[m->comm], request);
  if (way == 2) MPI_Send_init(payload, m->length, MPI_INT, to, m->tag, comms[m->comm], request), MPI_Start(request);
}

/* A round's wildcards are all of one sort, so that no receive takes a message that only another could have. */
static void receive(const message *m, int wild, int *buffer, MPI_Request *request) {
  int from = wild & 1 ? MPI_ANY_SOURCE : in_comm(m->comm, m->from), tag = wild & 2 ? MPI_ANY_TAG : m->tag;
  MPI_Comm comm = comms[m->comm];
  MPI_Message found;
  MPI_Status status;
  *request = MPI_REQUEST_NULL;
  switch (pick(&own, 8)) {
    case 0:
      MPI_Probe(from, tag, comm, &status);
      MPI_Recv(buffer, LONGEST, MPI_INT, status.MPI_SOURCE, status.MPI_TAG, comm, MPI_STATUS_IGNORE);
      return got(buffer);
    case 1:
      MPI_Recv(buffer, LONGEST, MPI_INT, from, tag, comm, MPI_STATUS_IGNORE);
      return got(buffer);
    case 2:
      MPI_Mprobe(from, tag, comm, &found, MPI_STATUS_IGNORE);
      MPI_Mrecv(buffer, LONGEST, MPI_INT, &found, MPI_STATUS_IGNORE);
      return got(buffer);
    case 3:
      for (int flag = 0; !flag;) MPI_Improbe(from, tag, comm, &flag, &found, MPI_STATUS_IGNORE);
      MPI_Imrecv(buffer, LONGEST, MPI_INT, &found, request);
      return;
    case 4:
      MPI_Recv_init(buffer, LONGEST, MPI_INT, from, tag, comm, request);
      MPI_Start(request);
      return;
    default:
      MPI_Irecv(buffer, LONGEST, MPI_INT, from, tag, comm, request);
  }
}

static void complete(MPI_Request *requests, int count) {
  int first = pick(&own, count + 1), way = pick(&own, 3), active[MOST];
  for (int i = 0; i < count; i++) active[i] = requests[i] != MPI_REQUEST_NULL;
  if (way == 0) MPI_Waitall(count, requests, statuses);
  for (int k = 0; k < count; k++) {
    int i = way == 0 ? k : (first + count - k) % count, flag = 0;
    if (!active[i]) continue;
    if (way == 1) MPI_Wait(requests + i, MPI_STATUS_IGNORE);
    while (way == 2 && !flag) MPI_Test(requests + i, &flag, MPI_STATUS_IGNORE);
    got(in[i]);
    if (requests[i] != MPI_REQUEST_NULL) MPI_Request_free(requests + i);
  }
}

/* A receive that is posted ahead of the round's, on one of their channels, and gets nothing. */
static void post_and_cancel(void) {
  MPI_Request request;
  MPI_Irecv(in[0], LONGEST, MPI_INT, (rank + 1) % size, 0, comms[0], &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void one_round(void) {
  message plan[MOST];
  MPI_Request sends[MOST], receives[MOST], meeting;
  int count = 1 + pick(&shared, MOST), wild = pick(&shared, 4), sending = 0, receiving = 0, sum;
  for (message *m = plan; m < plan + count; m++) {
    m->from = pick(&shared, size), m->to = pick(&shared, size), m->comm = pick(&shared, COMMS);
    m->tag = pick(&shared, TAGS), m->length = pick(&shared, 4) ? 2 : 2 + pick(&shared, LONGEST - 1);
  }
  if (cancels && rank == 1 && pick(&own, 4) == 0) post_and_cancel();
  MPI_Barrier(comms[pick(&shared, COMMS)]);
  for (message *m = plan; m < plan + count; m++)
    if (m->from == rank) start_send(m, out[sending], sends + sending), sending++;
  for (message *m = plan; m < plan + count; m++)
    if (m->to == rank) receive(m, wild, in[receiving], receives + receiving), receiving++;
  complete(receives, receiving);
  MPI_Waitall(sending, sends, statuses);
  for (int i = 0; i < sending; i++)
    if (sends[i] != MPI_REQUEST_NULL) MPI_Request_free(sends + i);
  MPI_Iallreduce(&count, &sum, 1, MPI_INT, MPI_SUM, comms[1], &meeting);
  MPI_Bcast(&count, 1, MPI_INT, pick(&shared, size), comms[2]);
  MPI_Wait(&meeting, MPI_STATUS_IGNORE);
  out[0][0] = rank, out[0][1] = sent++;
  MPI_Sendrecv(out[0], 2, MPI_INT, (rank + 1) % size, TAGS, in[0], 2, MPI_INT, MPI_ANY_SOURCE, TAGS, comms[0],
               MPI_STATUS_IGNORE);
  got(in[0]);
}

int main(int argc, char **argv) {
  char name[4096];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  shared = atoi(argv[1]), own = shared * 31 + rank, cancels = shared != 0;
  snprintf(name, sizeof name, "%s.%d", argv[3], rank);
  log_file = fopen(name, "w");
  comms[0] = MPI_COMM_WORLD;
  MPI_Comm_dup(MPI_COMM_WORLD, comms + 1);
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, comms + 2);
  for (int round = 0; round < atoi(argv[2]); round++) one_round();
  fclose(log_file);
  MPI_Comm_free(comms + 1);
  MPI_Comm_free(comms + 2);
  MPI_Finalize();
  return 0;
}
