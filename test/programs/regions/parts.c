/* Two phases, each of which is both a function and a region. They use other peers, sizes, communicators and files. */
#include <mpi.h>
#include <rankscope.h>
#include <unistd.h>

static char out[8192], in[8192];
static int rank, size;

static void phase(const char *name, MPI_Comm comm, int distance, int bytes) {
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_File file;
  rankscope_begin(name);
  for (int step = 0; step < 5; step++) {
    MPI_Irecv(in, bytes, MPI_CHAR, (rank + size - distance) % size, 0, comm, &requests[0]);
    if (rank == 0) usleep(5000);
    MPI_Isend(out, bytes, MPI_CHAR, (rank + distance) % size, 0, comm, &requests[1]);
    MPI_Waitall(2, requests, statuses);
  }
  MPI_File_open(comm, name, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  MPI_File_write_at(file, rank * bytes, out, bytes, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  rankscope_end(name);
}

__attribute__((noinline)) void set_up(void) {
  phase("set_up", MPI_COMM_WORLD, 1, 8);
  MPI_Barrier(MPI_COMM_WORLD);
}

__attribute__((noinline)) int solve(MPI_Comm comm) {
  phase("solve", comm, 2, 8192);
  return rank;
}

int main(int argc, char **argv) {
  MPI_Comm copy;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  set_up();
  solve(copy);
  MPI_Comm_free(&copy);
  return MPI_Finalize();
}
