/* Sends to itself for ever, so that new records are made for a good while, and keeps in the file named by its argument
 * how many rounds it has finished. Round i sends i % 5000 bytes. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../cases.h"

static void send_from(int turns, int bytes, MPI_Comm comm) {
  if (turns == 0)
    MPI_Send(out, bytes, MPI_CHAR, 0, 0, comm);
  else if (turns % 2)
    send_from(turns / 2, bytes, comm);
  else
    send_from(turns / 2, bytes, comm), (void)0;
}

int main(int argc, char **argv) {
  volatile long *rounds = mmap(NULL, 8, PROT_READ | PROT_WRITE, MAP_SHARED, open(argv[argc - 1], O_RDWR), 0);
  begin(MPI_THREAD_SINGLE);
  CHECK(write(STDOUT_FILENO, "ready", 5) == 5);
  for (MPI_Comm comm = WORLD;; ++*rounds) {
    MPI_Request request;
    if (*rounds % 100 == 99) MPI_Comm_dup(WORLD, &comm);
    MPI_Irecv(in, 5000, MPI_CHAR, 0, 0, comm, &request);
    send_from(*rounds % 1024, *rounds % 5000, comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (comm != WORLD) MPI_Comm_free(&comm), comm = WORLD;
  }
}
