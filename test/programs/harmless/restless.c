/* Each thread sends to itself for ever, so that new records are made for a good while. Round i sends i % 5000 bytes.
 * The arguments are a number of threads, 1 or 2, the turns of a loop before each send, and a file that gets how many
 * rounds each thread has finished. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../cases.h"

static int work;

static void compute(void) {
  for (volatile int turn = 0; turn < work; turn++) continue;
}

static void send_from(int turns, int bytes, MPI_Comm comm) {
  if (turns == 0)
    compute(), MPI_Send(out, bytes, MPI_CHAR, 0, 0, comm);
  else if (turns % 2)
    send_from(turns / 2, bytes, comm);
  else
    send_from(turns / 2, bytes, comm), (void)0;
}

static volatile long *progress;
static MPI_Comm own[2];

static void *go_round(void *number) {
  long thread = (long)number;
  volatile long *rounds = &progress[thread];
  for (MPI_Comm comm = own[thread];; ++*rounds) {
    MPI_Request request;
    if (*rounds % 100 == 99) MPI_Comm_dup(own[thread], &comm);
    MPI_Irecv(in + 5000 * thread, 5000, MPI_CHAR, 0, 0, comm, &request);
    send_from(*rounds % 1024, *rounds % 5000, comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (comm != own[thread]) MPI_Comm_free(&comm), comm = own[thread];
  }
}

int main(int argc, char **argv) {
  int threads = atoi(argv[1]);
  work = atoi(argv[2]);
  pthread_t second;
  progress = mmap(NULL, 16, PROT_READ | PROT_WRITE, MAP_SHARED, open(argv[argc - 1], O_RDWR), 0);
  begin(threads > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
  for (int thread = 0; thread < threads; thread++) MPI_Comm_dup(WORLD, &own[thread]);
  if (threads > 1) pthread_create(&second, NULL, go_round, (void *)1);
  CHECK(write(STDOUT_FILENO, "ready", 5) == 5);
  go_round(0);
}
