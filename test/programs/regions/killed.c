/* One rank that is killed inside two regions. */
#include <mpi.h>
#include <rankscope.h>
#include <signal.h>
#include <unistd.h>

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  rankscope_begin("step");
  rankscope_end("step");
  rankscope_begin("step");
  rankscope_begin("fatal");
  rankscope_add("events", 3);
  usleep(600000);
  MPI_Barrier(MPI_COMM_WORLD);
  return raise(SIGKILL);
}
