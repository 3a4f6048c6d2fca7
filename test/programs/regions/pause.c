/* Two ranks that pause and resume. Recording is on at the start unless they run with --paused. */
#include <mpi.h>
#include <rankscope.h>
#include <unistd.h>

int main(int argc, char **argv) {
  int rank, out[10] = {0}, in[2][100];
  MPI_Comm reversed;
  MPI_Request made_in_pause, posted_before;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Allreduce(out, in[0], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Pcontrol(1);
  rankscope_begin("across");
  MPI_Irecv(in[0], 100, MPI_INT, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &posted_before);
  MPI_Send(out, 3, MPI_INT, 1 - rank, 1, MPI_COMM_WORLD);

  MPI_Pcontrol(0);
  MPI_Pcontrol(0);
  MPI_Pcontrol(2, "ignored", 1.5);
  MPI_Wait(&posted_before, MPI_STATUS_IGNORE);
  MPI_Comm_split(MPI_COMM_WORLD, 0, 1 - rank, &reversed);
  MPI_Recv_init(in[1], 100, MPI_INT, rank, 2, reversed, &made_in_pause);
  rankscope_begin("hidden");
  rankscope_add("events", 100);
  MPI_Barrier(MPI_COMM_WORLD);
  usleep(200000);
  rankscope_end("hidden");
  rankscope_end("across");
  rankscope_begin("begun in pause");
  MPI_Pcontrol(1, "ignored");

  MPI_Pcontrol(-1);
  MPI_Start(&made_in_pause);
  MPI_Send(out, 10, MPI_INT, rank, 2, reversed);
  MPI_Wait(&made_in_pause, MPI_STATUS_IGNORE);
  rankscope_add("events", 1);
  rankscope_end("begun in pause");
  MPI_Request_free(&made_in_pause);
  MPI_Comm_free(&reversed);
  MPI_Finalize();
  return 0;
}
