// Calls that an error handler leaves by an exception or by longjmp.
#include <mpi.h>
#include <setjmp.h>
#include <unistd.h>

static jmp_buf back;
static void throwing(MPI_Comm *, int *, ...) { throw 1; }
static void jumping(MPI_Comm *, int *, ...) { longjmp(back, 1); }

static void handle_errors(MPI_Comm_errhandler_function *function) {
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(function, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
}

int main() {
  int value = 0;
  MPI_Init(nullptr, nullptr);
  handle_errors(throwing);
  for (int i = 0; i < 3; i++) {
    try {
      MPI_Send(&value, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
    } catch (int) {
      usleep(100000);
    }
    try {
      MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_KEYVAL_INVALID, &value, &value);
    } catch (int) {
    }
  }
  handle_errors(jumping);
  if (!setjmp(back)) MPI_Bcast(&value, 1, MPI_INT, 99, MPI_COMM_WORLD);
  return MPI_Finalize();
}
