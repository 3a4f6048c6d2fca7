/* What a rank may do that gets in the probe's way. Each case ends with collectives that need every rank. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../cases.h"

#ifdef THREAD_LOCAL_BYTES
__thread char thread_private[THREAD_LOCAL_BYTES];
#endif

static void set_limit(int resource, rlim_t value) {
  struct rlimit limit;
  getrlimit(resource, &limit);
  limit.rlim_cur = value < limit.rlim_max ? value : limit.rlim_max;
  setrlimit(resource, &limit);
}

static void make_many_records(void) {
  for (int i = 0; i < 100; i++) {
    char name[16];
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_SELF, &copy);
    sprintf(name, "copy %d", i);
    MPI_Comm_set_name(copy, name);
    MPI_Barrier(copy);
    MPI_Comm_free(&copy);
  }
  for (int i = 0; i < 30000; i++) MPI_Comm_size(WORLD, &size);
}

static void nothing(void) {}

static void rests(void) { usleep(600000); }

static __attribute__((noinline)) void call_from_many_stacks(int depth) {
  if (depth == 0) MPI_Comm_size(WORLD, &size);
  if (depth > 0) call_from_many_stacks(depth - 1);
  if (depth > 0) call_from_many_stacks(depth - 1);
  __asm__ volatile("");
}

static void exhausts_heap(void) {
  void *taken = NULL;
  set_limit(RLIMIT_DATA, 4096);
  for (size_t bytes = 2048; bytes >= sizeof taken; bytes -= sizeof taken)
    for (void **more; (more = malloc(bytes)); taken = more) *more = taken;
  call_from_many_stacks(14);
  for (void *next; taken; taken = next) next = *(void **)taken, free(taken);
  set_limit(RLIMIT_DATA, RLIM_INFINITY);
}

static void limits_file_size(void) {
  set_limit(RLIMIT_FSIZE, 4096);
  make_many_records();
}

static void limits_trace_size(void) {
  set_limit(RLIMIT_FSIZE, 400 << 10);
  for (int i = 0; i < 300000; i++) MPI_Comm_size(WORLD, &size);
}

/* The probe's warning must not raise SIGPIPE. */
static void loses_its_stderr(void) {
  int ends[2];
  CHECK(!pipe(ends));
  dup2(ends[1], 2);
  close(ends[0]);
  limits_file_size();
}

/* Whatever then has the numbers of the probe's descriptors must stay untouched. */
static void closes_descriptors(void) {
  struct stat facts;
  FILE *own = tmpfile();
  make_many_records();
  for (int file = 200; file < 2000; file++)
    if (!close(file)) dup2(fileno(own), file);
  make_many_records();
  CHECK(!fstat(fileno(own), &facts) && facts.st_size == 0);
}

static void pauses(void) { MPI_Pcontrol(0); }

static void goes_on_in_a_child(void) {
  int status;
  if (!fork()) return;
  wait(&status);
  _exit(status != 0);
}

static int send_in_finalize(MPI_Comm comm, int key, void *value, void *state) {
  return MPI_Ssend(out, 1, MPI_INT, 0, 0, WORLD);
}

static void sends_in_finalize(void) {
  int key;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, send_in_finalize, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

static void crashes(void) { raise(SIGSEGV); }

/* Real MPIs let the root of a small broadcast go on, so this ends unless a barrier is added. */
static void broadcast_before_send(void) {
  if (rank == 1) MPI_Recv(in, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Bcast(out, 1, MPI_INT, 0, WORLD);
  if (rank == 0) MPI_Send(out, 1, MPI_INT, 1, 0, WORLD);
}

int main(int argc, char **argv) {
  int found = 0, one = 1, ranks = 0;
  MPI_Comm reversed;
  begin(MPI_THREAD_SINGLE);
  MPI_Barrier(WORLD);
  CASE(broadcast_before_send);
  if (rank == size - 1) {
    CASE(nothing);
    CASE(rests);
    CASE(exhausts_heap);
    CASE(limits_file_size);
    CASE(limits_trace_size);
    CASE(loses_its_stderr);
    CASE(closes_descriptors);
    CASE(pauses);
    CASE(goes_on_in_a_child);
    CASE(sends_in_finalize);
    CASE(crashes);
    CHECK(found);
  }
  MPI_Comm_split(WORLD, 0, -rank, &reversed);
  MPI_Allreduce(&one, &ranks, 1, MPI_INT, MPI_SUM, reversed);
  MPI_Barrier(WORLD);
  if (rank == 0 && !strcmp(argv[1], "sends_in_finalize"))
    MPI_Recv(in, 1, MPI_INT, size - 1, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Finalize();
  if (rank == 0) printf("%d ranks\n", ranks);
}
