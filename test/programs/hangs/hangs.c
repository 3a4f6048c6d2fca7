/* Ways to hang or fail. The first argument names one. */
#include "scenario.h"

enum { LARGE = 1 << 20 };
static int data[LARGE];

static void send_send(void) {
  MPI_Send(data, LARGE, MPI_INT, 1 - rank, 7, WORLD); /* at:sends */
  MPI_Recv(data, LARGE, MPI_INT, 1 - rank, 7, WORLD, MPI_STATUS_IGNORE);
}

static void receive_receive(void) {
  MPI_Request request;
  MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 7, WORLD, &request); /* at:posts */
  MPI_Wait(&request, MPI_STATUS_IGNORE);                       /* at:waits */
  MPI_Send(&value, 1, MPI_INT, 1 - rank, 7, WORLD);
}

/* The ring is made of ranks 1 to 8, on a communicator that numbers them backwards. */
static void ring(void) {
  MPI_Comm members;
  int inside = rank >= 1 && rank <= 8, place;
  MPI_Comm_split(WORLD, inside, -rank, &members);
  MPI_Comm_rank(members, &place);
  if (inside) MPI_Recv(&value, 1, MPI_INT, (place + 1) % 8, 0, members, MPI_STATUS_IGNORE); /* at:ring */
  if (rank == 0) MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Barrier(WORLD);
}

static void wrong_tag(void) {
  for (int step = 0; step < 3; step++) {
    if (rank == 0) MPI_Send(&value, 1, MPI_INT, 1, step < 2 ? 42 : 41, WORLD);
    if (rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 42, WORLD, MPI_STATUS_IGNORE); /* at:tag */
  }
}

static void mismatch(void) {
  if (rank == 1) MPI_Bcast(&value, 1, MPI_INT, 0, WORLD); /* at:mismatch */
  else MPI_Barrier(WORLD);
}

static void skip(void) {
  for (int step = 0; step < 3; step++) {
    if (rank != 2 || step < 2) MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, WORLD);
  }
}

static void nap(void) {
  MPI_Bcast(&value, 1, MPI_INT, 0, WORLD); /* at:last */
  MPI_Comm_rank(WORLD, &rank);
  if (rank == 1) sleep(FOREVER); /* at:sleep */
  MPI_Barrier(WORLD);
}

static void spin(void) {
  if (rank == 0) MPI_Barrier(WORLD);
  for (volatile long turn = 0;; turn++) continue; /* at:spin */
}

/* Once the gate opens, rank 1 ends the job in the way that the second argument names. */
static const char *how;
static void fail(void) {
  for (int i = 0; i < 10; i++) MPI_Sendrecv_replace(in, 8, MPI_INT, rank ^ 1, 0, rank ^ 1, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Bcast(&value, 1, MPI_INT, 0, WORLD); /* at:before */
  if (rank == 0) MPI_Recv(in, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
  wait_at("end");
  if (!strcmp(how, "abort")) MPI_Abort(WORLD, 17);
  if (!strcmp(how, "exit")) exit(3);
  raise(strcmp(how, "kill") ? SIGSEGV : SIGKILL);
}

/* Ranks 0 and 1 wait for each other. So do ranks 2 and 3, but rank 2 waits in a barrier that lacks the first two too. */
static void twice(void) {
  if (rank == 2) MPI_Barrier(WORLD);
  else MPI_Recv(&value, 1, MPI_INT, rank ^ 1, 0, WORLD, MPI_STATUS_IGNORE);
}

/* This ends by itself, since the root of a small broadcast waits for nobody. */
static void early_root(void) {
  if (rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Bcast(&value, 1, MPI_INT, 0, WORLD);
  if (rank == 0) MPI_Send(&value, 1, MPI_INT, 1, 0, WORLD);
}

/* A callback that has returned leaves a deadlock as plain as it was. */
static int do_nothing(MPI_Comm comm, int key, void *attribute, void *state) { return MPI_SUCCESS; }
static void after_hook(void) {
  int key;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, do_nothing, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
  if (rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

/* The last rank is the slow one. The second argument is the number of steps. */
static int steps = FOREVER * 5;
static void slow(void) {
  for (int step = 0; step < steps; step++) {
    if (rank == size - 1) usleep(200000);
    MPI_Allreduce(MPI_IN_PLACE, data, 256, MPI_INT, MPI_SUM, WORLD); /* at:slow */
  }
}

/* Rank 1 has sent its part, and so only seems to be in a cycle with rank 0. Rank 2 is the late one. */
static void matched(void) {
  MPI_Request requests[3] = {MPI_REQUEST_NULL};
  MPI_Status statuses[3];
  if (rank == 0) {
    MPI_Irecv(&data[0], 1, MPI_INT, 1, 0, WORLD, &requests[1]);
    MPI_Irecv(&data[1], 1, MPI_INT, 2, 0, WORLD, &requests[2]);
    MPI_Waitall(3, requests, statuses);
  }
  if (rank == 1) MPI_Sendrecv(&value, 1, MPI_INT, 0, 0, data, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  if (rank == 2) sleep(FOREVER);
}

static const struct {
  const char *name;
  void (*play)(void);
} scenarios[] = {
    {"sends", send_send}, {"receives", receive_receive}, {"ring", ring}, {"tag", wrong_tag}, {"mismatch", mismatch},
    {"skip", skip}, {"asleep", nap}, {"fail", fail}, {"slow", slow}, {"matched", matched}, {"twice", twice},
    {"root", early_root}, {"hook", after_hook}, {"spin", spin},
};

int main(int count, char **words) {
  if (count > 2) steps = atoi(how = words[2]);
  /* Only the threads of MPI and of the probe are beside the main one, and they cannot end a deadlock. */
  begin_scenario(strcmp(words[1], "receives") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE);
  for (size_t index = 0; index < sizeof scenarios / sizeof *scenarios; index++) {
    if (strcmp(words[1], scenarios[index].name) == 0) scenarios[index].play();
  }
  return MPI_Finalize(); /* at:finalize */
}
