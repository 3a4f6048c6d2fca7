/* Point-to-point calls whose bytes and peers are easy to get wrong. */
#include <pthread.h>

#include "../cases.h"

/* Rank 1 takes 100, 200, ... 800 bytes from rank 2 with a large buffer, a wildcard and no status, by each form. */
static void forms(void) {
  for (int form = 0; form < 8; form++) {
    if (rank == 2) MPI_Send(out, 100 * (form + 1), MPI_CHAR, 1, form, WORLD);
    if (rank != 1) continue;
    MPI_Request r[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    int flag = 0, index, done = 0, indices[3];
    MPI_Irecv(in, 8000, MPI_CHAR, MPI_ANY_SOURCE, form, WORLD, &r[1]);
    if (form == 0) MPI_Wait(&r[1], MPI_STATUS_IGNORE);
    if (form == 1) MPI_Waitany(3, r, &index, MPI_STATUS_IGNORE);
    if (form == 2) MPI_Waitall(3, r, MPI_STATUSES_IGNORE);
    if (form == 3) MPI_Waitsome(3, r, &done, indices, MPI_STATUSES_IGNORE);
    while (form == 4 && !flag) MPI_Test(&r[1], &flag, MPI_STATUS_IGNORE);
    while (form == 5 && !flag) MPI_Testany(3, r, &index, &flag, MPI_STATUS_IGNORE);
    while (form == 6 && !flag) MPI_Testall(3, r, &flag, MPI_STATUSES_IGNORE);
    while (form == 7 && !done) MPI_Testsome(3, r, &done, indices, MPI_STATUSES_IGNORE);
  }
}

/* The type lays all 2,400 blocks over each other, so that 2.4 GB pass through a small buffer. */
static void huge(void) {
  MPI_Datatype block, folded;
  MPI_Type_contiguous(1000000, MPI_CHAR, &block);
  MPI_Type_create_resized(block, 0, 0, &folded);
  MPI_Type_commit(&folded);
  if (rank == 0) MPI_Send(in, 2400, folded, 1, 0, WORLD);
  if (rank == 1) MPI_Recv(in, 2400, folded, 0, 0, WORLD, MPI_STATUS_IGNORE);
#if MPI_VERSION >= 4
  if (rank == 0) MPI_Send_c(out, 300, MPI_INT, 1, 0, WORLD);
  if (rank == 1) MPI_Recv_c(in, 500, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Count counts[2] = {3, 5};
  MPI_Aint places[2] = {0, 3};
  MPI_Allgatherv_c(out, counts[rank], MPI_INT, in, counts, places, MPI_INT, WORLD);
#endif
  MPI_Type_free(&folded);
  MPI_Type_free(&block);
}

static void nobody(void) {
  MPI_Request r[3];
  MPI_Message message;
  MPI_Send(out, 100, MPI_CHAR, MPI_PROC_NULL, 0, WORLD);
  MPI_Recv(in, 100, MPI_CHAR, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Isend(out, 100, MPI_CHAR, MPI_PROC_NULL, 0, WORLD, &r[0]);
  MPI_Irecv(in, 100, MPI_CHAR, MPI_PROC_NULL, 0, WORLD, &r[1]);
  MPI_Irecv(in, 100, MPI_CHAR, MPI_ANY_SOURCE, 77, WORLD, &r[2]);
  MPI_Cancel(&r[2]);
  MPI_Waitall(3, r, MPI_STATUSES_IGNORE);
  MPI_Sendrecv(out, 100, MPI_CHAR, MPI_PROC_NULL, 0, in, 100, MPI_CHAR, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(in, 100, MPI_CHAR, &message, MPI_STATUS_IGNORE);
}

static void persistent(void) {
  MPI_Request r[2];
  MPI_Send_init(out, 10, MPI_INT, 1 - rank, 0, WORLD, &r[0]);
  MPI_Recv_init(in, 99, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &r[1]);
  for (int i = 0; i < 8; i++) {
    if (i < 5) MPI_Startall(2, r);
    if (i >= 5) MPI_Start(&r[1]), MPI_Start(&r[0]);
    MPI_Waitall(2, r, MPI_STATUSES_IGNORE);
  }
  MPI_Waitall(2, r, MPI_STATUSES_IGNORE);
  MPI_Request_free(&r[0]);
  MPI_Request_free(&r[1]);
}

static void partitioned(void) {
#if MPI_VERSION >= 4
  MPI_Request r[2];
  if (rank == 0) MPI_Psend_init(out, 4, 25, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &r[0]);
  if (rank == 1) MPI_Precv_init(in, 4, 25, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &r[0]);
  MPI_Allreduce_init(out + 1000, in + 1000, 6, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &r[1]);
  for (int i = 0; i < 3; i++) {
    MPI_Start(&r[0]);
    if (rank == 0) MPI_Pready_range(0, 3, r[0]);
    MPI_Wait(&r[0], MPI_STATUS_IGNORE);
    MPI_Startall(1, &r[1]);
    MPI_Wait(&r[1], MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&r[0]);
  MPI_Request_free(&r[1]);
  MPI_Isendrecv(out, 7, MPI_INT, 1 - rank, 1, in, 7, MPI_INT, 1 - rank, 1, WORLD, &r[0]);
  MPI_Wait(&r[0], MPI_STATUS_IGNORE);
#endif
}

/* On 4 ranks. Each message's size tells the world rank that it was meant for. */
static void communicators(void) {
  MPI_Comm mixed, half, inter, ring;
  static const int order[4] = {2, 0, 3, 1};
  MPI_Comm_split(WORLD, 0, order[rank], &mixed);
  MPI_Comm_set_name(mixed, "mixed");
  if (rank == 0) MPI_Send(out, 103, MPI_CHAR, order[3], 0, mixed);
  if (rank == 3) MPI_Recv(in, 999, MPI_CHAR, MPI_ANY_SOURCE, 0, mixed, MPI_STATUS_IGNORE);

  MPI_Comm_split(WORLD, rank % 2, -rank, &half);
  MPI_Intercomm_create(half, 0, WORLD, rank % 2 ? 2 : 3, 5, &inter);
  if (rank == 0) MPI_Send(out, 101, MPI_CHAR, 1, 0, inter);
  if (rank == 1) MPI_Recv(in, 999, MPI_CHAR, MPI_ANY_SOURCE, 0, inter, MPI_STATUS_IGNORE);
  MPI_Gather(out, 5, MPI_CHAR, in, 5, MPI_CHAR, rank == 2 ? MPI_ROOT : rank == 0 ? MPI_PROC_NULL : 0, inter);

  /* The communicator is gone by the time that the wildcard's source is known. */
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Cart_create(mixed, 1, (int[]){4}, (int[]){0}, 0, &ring);
  MPI_Neighbor_alltoall(out, 3, MPI_INT, in, 3, MPI_INT, ring);
  if (rank == 2) MPI_Irecv(in, 999, MPI_CHAR, MPI_ANY_SOURCE, 0, ring, &request);
  if (rank == 1) MPI_Send(out, 102, MPI_CHAR, order[2], 0, ring);
  MPI_Comm_free(&ring);
  MPI_Comm_dup(WORLD, &ring);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Comm_free(&ring), MPI_Comm_free(&inter), MPI_Comm_free(&half), MPI_Comm_free(&mixed);
}

static void reused(void) {
  enum { MANY = 300 };
  MPI_Request r[2 * MANY];
  for (int i = 0; i < MANY; i++) MPI_Irecv(in + 8 * i, 8, MPI_CHAR, i % 2, 0, WORLD, &r[i]);
  for (int i = 0; i < MANY; i++) MPI_Isend(out, 1 + i % 2, MPI_CHAR, i % 2, 0, WORLD, &r[MANY + i]);
  for (int i = 2 * MANY - 1; i >= 0; i--) MPI_Wait(&r[i], MPI_STATUS_IGNORE);
  for (int i = 1; i <= 10; i++) {
    MPI_Datatype type;
    MPI_Comm comm;
    int own;
    MPI_Type_contiguous(i, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Comm_split(WORLD, 0, i % 2 ? rank : -rank, &comm);
    MPI_Comm_rank(comm, &own);
    MPI_Sendrecv_replace(in, 1, type, 1 - own, 0, 1 - own, 0, comm, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
    MPI_Comm_free(&comm);
  }
}

static void matched(void) {
  MPI_Message message;
  MPI_Request request;
  int found = 0;
  for (int i = 1; rank == 0 && i <= 3; i++) MPI_Send(out, 11 * i, MPI_CHAR, 1, 0, WORLD);
  if (rank == 0) return;
  MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(in, 99, MPI_CHAR, &message, MPI_STATUS_IGNORE);
  while (!found) MPI_Improbe(0, 0, WORLD, &found, &message, MPI_STATUS_IGNORE);
  MPI_Imrecv(in, 99, MPI_CHAR, &message, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Irecv(in, 99, MPI_CHAR, 0, 0, WORLD, &request);
  for (found = 0; !found;) MPI_Request_get_status(request, &found, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void *exchange(void *tag) {
  for (int i = 0; i < 200; i++) {
    MPI_Request r[2];
    char box[64];
    MPI_Irecv(box, 64, MPI_CHAR, MPI_ANY_SOURCE, (long)tag, WORLD, &r[0]);
    MPI_Isend(out, 1 + (long)tag, MPI_CHAR, 1 - rank, (long)tag, WORLD, &r[1]);
    MPI_Waitall(2, r, MPI_STATUSES_IGNORE);
  }
  return NULL;
}

static void *complete(void *request) { return MPI_Wait(request, MPI_STATUS_IGNORE), NULL; }

static void threads(void) {
  pthread_t workers[4];
  for (int round = 0; round < 3; round++) {
    for (long i = 0; i < 4; i++) pthread_create(&workers[i], NULL, exchange, (void *)i);
    for (long i = 0; i < 4; i++) pthread_join(workers[i], NULL);
  }
  for (int i = 0; i < 50; i++) {
    MPI_Request request;
    MPI_Irecv(in, 99, MPI_CHAR, 1 - rank, 9, WORLD, &request);
    pthread_create(workers, NULL, complete, &request);
    MPI_Send(out, 20, MPI_CHAR, 1 - rank, 9, WORLD);
    pthread_join(workers[0], NULL);
  }
}

static void polls(void) {
  MPI_Request none = MPI_REQUEST_NULL;
  for (int i = 0, flag; i < 100000000; i++) MPI_Test(&none, &flag, MPI_STATUS_IGNORE);
}

/* 100,000 requests pending at once, and 10,000 communicators made and freed. */
static void crowded(void) {
  enum { MANY = 100000 };
  static MPI_Request r[MANY];
  for (int i = 0; i < MANY; i++) MPI_Irecv(in + i, 1, MPI_CHAR, 0, 0, WORLD, &r[i]);
  for (int i = 0; i < MANY; i++) MPI_Send(out, 1, MPI_CHAR, 0, 0, WORLD);
  MPI_Waitall(MANY, r, MPI_STATUSES_IGNORE);
  for (int i = 0; i < 10000; i++) {
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
  }
}

/* Rank 1 takes each message in a way that hides its size. The sizes are 100, 101 and so on. */
static void unsized(void) {
  MPI_Request r[2];
  MPI_Message message;
  int index;
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  for (int i = 0; rank == 0 && i < 8; i++) MPI_Ssend(out, 100 + i, MPI_CHAR, 1, i, WORLD);
  if (rank == 0) MPI_Recv(in, 9, MPI_CHAR, 1, 0, WORLD, MPI_STATUS_IGNORE);
  if (rank == 1) {
    MPI_Irecv(in + 1000, 5000, MPI_CHAR, 0, 0, WORLD, r), MPI_Request_free(r);
    CHECK(MPI_Recv(in, 10, MPI_CHAR, 0, 1, WORLD, MPI_STATUS_IGNORE));
    CHECK(MPI_Recv(in, 10, MPI_CHAR, MPI_ANY_SOURCE, 2, WORLD, MPI_STATUS_IGNORE));
    MPI_Irecv(in, 10, MPI_CHAR, 0, 3, WORLD, r);
    CHECK(MPI_Wait(r, MPI_STATUS_IGNORE));
    MPI_Irecv(in, 10, MPI_CHAR, 0, 4, WORLD, r);
    CHECK(MPI_Waitall(1, r, MPI_STATUSES_IGNORE));
    MPI_Irecv(in, 10, MPI_CHAR, 0, 5, WORLD, r);
    CHECK(MPI_Waitany(1, r, &index, MPI_STATUS_IGNORE));
    MPI_Mprobe(0, 6, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK(MPI_Mrecv(in, 10, MPI_CHAR, &message, MPI_STATUS_IGNORE));
    CHECK(MPI_Sendrecv(out, 9, MPI_CHAR, 0, 0, in, 10, MPI_CHAR, 0, 7, WORLD, MPI_STATUS_IGNORE));
  }
}

static void oversized(void) {
#if MPI_VERSION >= 4
  MPI_Request r;
  MPI_Isendrecv(out, 8, MPI_CHAR, 1 - rank, 0, in, 65536, MPI_CHAR, 1 - rank, 0, WORLD, &r);
  MPI_Wait(&r, MPI_STATUS_IGNORE);
#endif
}

static void idle(void) {
  if (rank > 0) MPI_Sendrecv_replace(in, 5, MPI_INT, 3 - rank, 0, 3 - rank, 0, WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
  int found = 0;
  CHECK(argc == 2);
  if (strcmp(argv[1], "idle")) {
    begin(strcmp(argv[1], "threads") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE);
  } else {
    MPI_Init(NULL, NULL);
    rank = atoi(getenv(getenv("PMI_RANK") ? "PMI_RANK" : "PMIX_RANK"));
  }
  CASE(forms); CASE(huge); CASE(nobody); CASE(persistent); CASE(partitioned); CASE(communicators);
  CASE(reused); CASE(matched); CASE(threads); CASE(polls); CASE(crowded); CASE(idle);
  CASE(unsized); CASE(oversized);
  MPI_Finalize();
  return !found;
}
