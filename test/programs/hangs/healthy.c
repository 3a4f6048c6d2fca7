/* Jobs of two ranks that run to their end, but look deadlocked until the test opens a gate. */
#include <pthread.h>
#include <setjmp.h>
#include <sys/mman.h>

#include "scenario.h"

/* Rank 1 gets here at once, and so waits for rank 0 while that is held up. */
static void sign_off(void) {
  if (rank == 0) MPI_Send(&value, 1, MPI_INT, 1, 0, WORLD);
  else MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

static int hold(const char *gate) {
  if (rank == 0) wait_at(gate);
  return MPI_SUCCESS;
}

static int copy_slowly(MPI_Comm comm, int key, void *state, void *old, void *new, int *copied) {
  *(void **)new = old;
  *copied = 1;
  return hold("copy");
}
static int delete_slowly(MPI_Comm comm, int key, void *attribute, void *state) { return hold("delete"); }

static void attributes(void) {
  int key;
  MPI_Comm copy;
  MPI_Comm_create_keyval(copy_slowly, delete_slowly, &key, NULL);
  MPI_Comm_set_attr(WORLD, key, NULL);
  MPI_Comm_dup(WORLD, &copy);
  sign_off();
  MPI_Comm_free(&copy);
  sign_off();
}

static jmp_buf escape;
static void handle_slowly(MPI_Comm *comm, int *code, ...) { hold("handler"); }
static void jump(MPI_Comm *comm, int *code, ...) { longjmp(escape, 1); }

/* The count is invalid, so the call never waits for rank 1. */
static void fail_with(MPI_Comm_errhandler_function *function) {
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(function, &handler);
  MPI_Comm_set_errhandler(WORLD, handler);
  if (rank == 0) MPI_Recv(&value, -1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
}

static void handlers(void) {
  fail_with(handle_slowly);
  sign_off();
  if (!setjmp(escape)) fail_with(jump);
  hold("jump");
  sign_off();
}

/* Either rank may be the one to apply it. */
static void add_slowly(void *from, void *to, int *count, MPI_Datatype *type) {
  wait_at("operator");
  *(int *)to += *(int *)from;
}

static int query_slowly(void *state, MPI_Status *status) { return hold("query"); }
static int free_nothing(void *state) { return MPI_SUCCESS; }
static int cancel_nothing(void *state, int complete) { return MPI_SUCCESS; }

static void operators(void) {
  int sum = rank + 1;
  MPI_Op add;
  MPI_Op_create(add_slowly, 1, &add);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, add, WORLD);
  CHECK(sum == 3);
  MPI_Request request;
  MPI_Status status;
  MPI_Grequest_start(query_slowly, free_nothing, cancel_nothing, NULL, &request);
  MPI_Grequest_complete(request);
  MPI_Wait(&request, &status);
  sign_off();
}

static int finish_slowly(MPI_Comm comm, int key, void *attribute, void *state) {
  hold("finalize");
  sign_off();
  return MPI_SUCCESS;
}

static void callbacks(void) {
  int key;
  attributes();
  handlers();
  operators();
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finish_slowly, &key, NULL);
  if (rank == 0) MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
  else sign_off();
}

static void *page;
static void page_in_slowly(int number) {
  wait_at("arrival");
  mprotect(page, 1, PROT_READ | PROT_WRITE);
}

/* The messages are received out of order, so the one on its way does not have the last tag that was sent. It is slow to
 * arrive because its buffer faults. */
static void slow_message(void) {
  if (rank == 0) {
    for (int tag = 2; tag > 0; tag--) MPI_Send(&value, 1, MPI_INT, 1, tag, WORLD);
    MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    return;
  }
  page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  signal(SIGSEGV, page_in_slowly);
  MPI_Recv(&value, 1, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
  MPI_Recv(page, 1, MPI_INT, 0, 2, WORLD, MPI_STATUS_IGNORE);
  MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD);
}

/* Each rank sends before it receives, which works since the messages are small. */
static void steps(void) {
  for (int done = 0; !done; MPI_Allreduce(MPI_IN_PLACE, &done, 1, MPI_INT, MPI_MAX, WORLD)) {
    if (rank == 1) usleep(50000);
    MPI_Send(&value, 1, MPI_INT, 1 - rank, 0, WORLD);
    MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    done = is_open("end");
  }
}

static void *send_late(void *unused) {
  wait_at("end");
  sign_off();
  return unused;
}

/* Claiming the sampler's signal ends a thread of the probe, so the process has as many threads as before it made one. */
static void threads(void) {
  pthread_t sender;
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGVTALRM);
  if (rank == 0) pthread_sigmask(SIG_BLOCK, &signals, NULL);
  if (rank == 0) pthread_create(&sender, NULL, send_late, NULL);
  MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
  if (rank == 0) pthread_join(sender, NULL);
  else MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD);
}

static void polls(void) {
  MPI_Request request;
  MPI_Irecv(in, 1, MPI_INT, 1 - rank, 0, WORLD, &request);
  for (int done = 0; !done && !is_open("end"); usleep(1000)) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  MPI_Send(&value, 1, MPI_INT, 1 - rank, 0, WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
  int found = 0;
  begin_scenario(strcmp(argv[1], "threads") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE);
  CASE(callbacks); CASE(slow_message); CASE(steps); CASE(threads); CASE(polls);
  MPI_Finalize();
  return !found;
}
