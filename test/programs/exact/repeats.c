/* Rounds of messages that are mostly like the last one, so that the probe comes to expect them, but of which one habit
 * changes now and then. Both ranks do the same. Rank 0 prints its own totals. Usage: repeats SEED plain|lingers|pauses */
#include "../cases.h"

#define APART __attribute__((noinline, noclone))
enum { MOST = 6, ROUNDS = 3000 };
enum { MESSAGES, COUNT, TYPE, ORDER, TARGET, SENDER, CALLER, ENDING, TAG_STEP, LINGERS, PAUSED, HABITS };
static const int choices[HABITS] = {MOST, 7, 3, 2, 2, 2, 2, 7, 3, 2, 2};
static int habit[HABITS], own, tag;
static unsigned seed;

static MPI_Comm comm;
static MPI_Datatype type;
static MPI_Request requests[2 * MOST], lingering = MPI_REQUEST_NULL;
static long by_caller[2][2], by_sender[2][2], by_target[2][2], all_messages;

static void add(long *total, int bytes) { total[0]++, total[1] += bytes; }

/* New handles are likely to be the freed ones again. */
static void make_type(void) {
  MPI_Type_contiguous(1 + habit[TYPE], MPI_INT, &type);
  MPI_Type_commit(&type);
}

static void make_comm(void) {
  MPI_Comm_split(WORLD, 0, habit[ORDER] ? -rank : rank, &comm);
  MPI_Comm_rank(comm, &own);
}

static void complete(int n, int peer, int first_tag) {
  int at;
  switch (habit[ENDING]) {
  case 0: MPI_Waitall(2 * n, requests, MPI_STATUSES_IGNORE); break;
  case 1: for (at = 0; at < 2 * n; at++) MPI_Wait(&requests[at], MPI_STATUS_IGNORE); break;
  case 2: for (at = 2 * n; at--;) MPI_Wait(&requests[at], MPI_STATUS_IGNORE); break;
  case 3: for (int i = 0; i < 2 * n; i++) MPI_Waitany(2 * n, requests, &at, MPI_STATUS_IGNORE); break;
  case 4: for (at = 2; at--;) MPI_Waitall(n, requests + at * n, MPI_STATUSES_IGNORE); break;
  case 5: MPI_Wait(requests, MPI_STATUS_IGNORE), MPI_Waitall(2 * MOST, requests, MPI_STATUSES_IGNORE); break;
  default:
    for (at = 0; at < n; at++) MPI_Recv(in, 9, type, peer, first_tag + at * habit[TAG_STEP], comm, MPI_STATUS_IGNORE);
    MPI_Waitall(n, requests + n, MPI_STATUSES_IGNORE);
  }
}

APART static void exchange(void) {
  int n = 1 + habit[MESSAGES], peer = own ^ habit[TARGET], bytes = habit[COUNT] * 4 * (1 + habit[TYPE]);
  __typeof__(&MPI_Isend) volatile send = habit[SENDER] ? MPI_Issend : MPI_Isend;
  for (int i = 0; i < n && habit[ENDING] < 6; i++)
    MPI_Irecv(in + 200 * i, 9, type, peer, tag + i * habit[TAG_STEP], comm, &requests[i]);
  for (int i = 0; i < n; i++) {
    send(out, habit[COUNT], type, peer, tag + i * habit[TAG_STEP], comm, &requests[n + i]);
    all_messages++;
    if (habit[PAUSED]) continue;
    add(by_caller[habit[CALLER]], bytes), add(by_sender[habit[SENDER]], bytes), add(by_target[habit[TARGET]], bytes);
  }
  complete(n, peer, tag);
  tag = (tag + habit[TAG_STEP]) % 1000;
}

/* Their frames are of one size, so that only a return address further out tells them apart. */
APART static void first(void) { exchange(), out[0] = 1; }
APART static void second(void) { exchange(), out[0] = 2; }

/* A request that stays, and that may share its handle with later sends. */
static void linger(void) {
  if (habit[LINGERS]) MPI_Irsend(out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &lingering);
  else MPI_Wait(&lingering, MPI_STATUS_IGNORE);
}

static void change(int which) {
  habit[which] = (habit[which] + 1 + rand_r(&seed) % (choices[which] - 1)) % choices[which];
  if (which == TYPE) MPI_Type_free(&type), make_type();
  if (which == ORDER) MPI_Comm_free(&comm), make_comm();
  if (which == LINGERS) linger();
  if (which == PAUSED) MPI_Pcontrol(!habit[PAUSED]);
}

int main(int argc, char **argv) {
  begin(getenv("THREADS") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
  seed = atoi(argv[1]);
  int changing = !strcmp(argv[2], "pauses") ? HABITS : !strcmp(argv[2], "lingers") ? PAUSED : LINGERS;
  for (int i = 0; i < 2 * MOST; i++) requests[i] = MPI_REQUEST_NULL;
  make_type(), make_comm();
  for (int round = 0; round < ROUNDS; round++) {
    if (rand_r(&seed) % 5 == 0) change(rand_r(&seed) % changing);
    habit[CALLER] ? second() : first();
  }
  MPI_Wait(&lingering, MPI_STATUS_IGNORE);
  MPI_Type_free(&type), MPI_Comm_free(&comm);
  const long *totals[] = {by_caller[0], by_caller[1], by_sender[0], by_sender[1], by_target[0], by_target[1]};
  const char *names[] = {"first", "second", "Isend", "Issend", "self", "other"};
  for (int i = 0; i < 6 && !rank; i++) printf("%c\"%s\": [%ld, %ld]", i ? ',' : '{', names[i], totals[i][0], totals[i][1]);
  if (!rank) printf(", \"messages\": %ld}\n", all_messages);
  return MPI_Finalize();
}
