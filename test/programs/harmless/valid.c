/* Valid programs that other profilers have broken. Each prints what it saw, to compare with a bare run. */
#include <setjmp.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../cases.h"

static void testsome(void) {
  MPI_Request request;
  int done, index;
  if (rank == 1) {
    MPI_Recv(in, 1, MPI_CHAR, 0, 1, WORLD, MPI_STATUS_IGNORE);
    MPI_Send(out, 4, MPI_CHAR, 0, 2, WORLD);
    return;
  }
  MPI_Irecv(in, 4, MPI_CHAR, 1, 2, WORLD, &request);
  MPI_Testsome(1, &request, &done, &index, MPI_STATUSES_IGNORE);
  printf("completed %d\n", done);
  MPI_Send(out, 1, MPI_CHAR, 1, 1, WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static int errors;
static void count_error(MPI_Comm *comm, int *code, ...) { (void)comm, (void)code, errors++; }

static void show(int code) {
  int class;
  MPI_Error_class(code, &class);
  if (rank == 0) printf("class %d after %d errors\n", class, errors);
}

static void invalid(void) {
  MPI_Errhandler handler;
  MPI_Request r[2];
  MPI_Status statuses[2];
  MPI_Comm_create_errhandler(count_error, &handler);
  MPI_Comm_set_errhandler(WORLD, handler);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
  show(MPI_Send(out, 1, MPI_DATATYPE_NULL, 1, 0, WORLD));
  show(MPI_Send(out, 1, MPI_INT, 99, 0, WORLD));
  show(MPI_Send(out, -1, MPI_INT, 1, 0, WORLD));
  show(MPI_Send(out, 1, MPI_INT, 1, 0, MPI_COMM_NULL));
  show(MPI_Recv(in, 1, MPI_INT, 1, -7, WORLD, MPI_STATUS_IGNORE));
  show(MPI_Isend(out, 1, MPI_INT, 99, 0, WORLD, r));
  show(MPI_Bcast(in, 1, MPI_INT, 99, WORLD));
  show(MPI_Waitall(-1, r, statuses));
  show(MPI_Waitall(2, NULL, statuses));
  show(MPI_Wait(NULL, statuses));
  show(MPI_Comm_rank(MPI_COMM_NULL, &size));

  /* The first message fits, and has arrived before the second, which does not. */
  if (rank == 1) MPI_Send(out, 8, MPI_CHAR, 0, 0, WORLD), MPI_Send(out, 50, MPI_CHAR, 0, 1, WORLD);
  MPI_Barrier(WORLD);
  if (rank == 1) return;
  MPI_Probe(1, 1, WORLD, MPI_STATUS_IGNORE);
  MPI_Irecv(in, 10, MPI_CHAR, 1, 0, WORLD, &r[0]);
  MPI_Irecv(in + 10, 10, MPI_CHAR, 1, 1, WORLD, &r[1]);
  show(MPI_Waitall(2, r, statuses));
  show(statuses[0].MPI_ERROR), show(statuses[1].MPI_ERROR);
}

static jmp_buf escape;
static void jump(MPI_Comm *comm, int *code, ...) { (void)comm, (void)code, longjmp(escape, 1); }

__attribute__((noinline)) static void reduce_further_down(void) {
  MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
  fflush(stdout);
}

static void jumps(void) {
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(jump, &handler);
  MPI_Comm_set_errhandler(WORLD, handler);
  if (!setjmp(escape)) MPI_Send(out, 1, MPI_INT, 99, 0, WORLD);
  MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
  if (!setjmp(escape)) MPI_Send(out, 1, MPI_INT, 99, 0, WORLD);
  reduce_further_down();
}

static int delete(MPI_Comm comm, int key, void *value, void *state) {
  (void)comm, (void)key, (void)value, (void)state;
  MPI_Allreduce(out, in, 3, MPI_INT, MPI_SUM, WORLD); /* in the callback */
  return MPI_SUCCESS;
}

static void finalize(void) { MPI_Finalize(); }

static void callbacks(void) {
  int key;
  MPI_Comm copy;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, delete, &key, NULL);
  MPI_Comm_dup(WORLD, &copy);
  MPI_Comm_set_attr(copy, key, NULL);
  MPI_Comm_free(&copy);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
  atexit(finalize);
  exit(0);
}

static void forks(void) {
  int status = 0, yes;
  fflush(stdout);
  pid_t child = fork();
  if (!child) {
    for (int i = 0; i < 100; i++) MPI_Initialized(&yes);
    _exit(5);
  }
  waitpid(child, &status, 0);
  int shell = system("exit 3");
  if (rank == 0) printf("%d %d\n", WEXITSTATUS(status), WEXITSTATUS(shell));
  MPI_Initialized(&yes);
}

static void session(void) {
#if MPI_VERSION >= 4
  MPI_Session session;
  MPI_Group group;
  MPI_Comm comm;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
  MPI_Comm_rank(comm, &rank);
  MPI_Sendrecv_replace(in, 6, MPI_INT, 1 - rank, 0, 1 - rank, 0, comm, MPI_STATUS_IGNORE);
  MPI_Comm_free(&comm);
  MPI_Group_free(&group);
  MPI_Session_finalize(&session);
#endif
}

int main(int argc, char **argv) {
  int found = 0;
  CASE(session);
  if (found) return 0;
  begin(MPI_THREAD_SINGLE);
  CASE(testsome); CASE(invalid); CASE(jumps); CASE(callbacks); CASE(forks);
  MPI_Finalize();
  return !found;
}
