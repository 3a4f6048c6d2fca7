/* Collectives, one-sided calls and files. */
#include "../cases.h"

#define NONE MPI_DATATYPE_NULL

/* On 3 ranks, root 1, 4 ints each, or rank + 1 ints in vectors. Arguments that are not significant are invalid. */
static void in_place(void) {
  int root = rank == 1, counts[3] = {1, 2, 3}, places[3] = {0, 4, 8}, same[3] = {4, 4, 4}, offsets[3] = {0, 16, 32};
  MPI_Datatype types[3] = {MPI_INT, MPI_INT, MPI_INT};
  void *own = root ? MPI_IN_PLACE : out;
  MPI_Bcast(in, 4, MPI_INT, 1, WORLD);
  MPI_Gather(own, root ? -1 : 4, root ? NONE : MPI_INT, root ? in : NULL, root ? 4 : -1, root ? MPI_INT : NONE, 1, WORLD);
  MPI_Gatherv(own, root ? -1 : rank + 1, root ? NONE : MPI_INT, root ? in : NULL, root ? counts : NULL,
              root ? places : NULL, root ? MPI_INT : NONE, 1, WORLD);
  MPI_Scatter(root ? in : NULL, root ? 4 : -1, root ? MPI_INT : NONE, own, root ? -1 : 4, root ? NONE : MPI_INT, 1, WORLD);
  MPI_Scatterv(root ? in : NULL, root ? counts : NULL, root ? places : NULL, root ? MPI_INT : NONE, own,
               root ? -1 : rank + 1, root ? NONE : MPI_INT, 1, WORLD);
  MPI_Allgather(MPI_IN_PLACE, -1, NONE, in, 4, MPI_INT, WORLD);
  MPI_Allgatherv(MPI_IN_PLACE, -1, NONE, in, counts, places, MPI_INT, WORLD);
  MPI_Alltoall(MPI_IN_PLACE, -1, NONE, in, 4, MPI_INT, WORLD);
  MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, NONE, in, same, places, MPI_INT, WORLD);
  MPI_Alltoallw(MPI_IN_PLACE, NULL, NULL, NULL, in, same, offsets, types, WORLD);
  MPI_Reduce(own, root ? in : NULL, 4, MPI_INT, MPI_SUM, 1, WORLD);
  MPI_Allreduce(MPI_IN_PLACE, in, 4, MPI_INT, MPI_SUM, WORLD);
  MPI_Reduce_scatter(MPI_IN_PLACE, in, counts, MPI_INT, MPI_SUM, WORLD);
  MPI_Reduce_scatter_block(MPI_IN_PLACE, in, 4, MPI_INT, MPI_SUM, WORLD);
  MPI_Scan(MPI_IN_PLACE, in, 4, MPI_INT, MPI_SUM, WORLD);
  MPI_Exscan(MPI_IN_PLACE, in, 4, MPI_INT, MPI_SUM, WORLD);
  MPI_Request request;
  MPI_Iallgather(MPI_IN_PLACE, -1, NONE, in, 4, MPI_INT, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void one_sided(void) {
  MPI_Win window;
  MPI_Request request;
  void *memory;
  MPI_Win_allocate(4096, 1, MPI_INFO_NULL, WORLD, &memory, &window);
  MPI_Win_lock_all(0, window);
  MPI_Put(out, 3, MPI_INT, 1 - rank, 0, 3, MPI_INT, window);
  MPI_Put(out, 3, MPI_INT, MPI_PROC_NULL, 0, 3, MPI_INT, window);
  MPI_Get(in, 5, MPI_INT, 1 - rank, 100, 5, MPI_INT, window);
  MPI_Accumulate(out, 7, MPI_INT, 1 - rank, 200, 7, MPI_INT, MPI_SUM, window);
  MPI_Get_accumulate(out, 2, MPI_INT, in + 100, 2, MPI_INT, 1 - rank, 300, 2, MPI_INT, MPI_SUM, window);
  MPI_Get_accumulate(NULL, 0, NONE, in + 200, 2, MPI_INT, 1 - rank, 400, 2, MPI_INT, MPI_NO_OP, window);
  MPI_Fetch_and_op(out, in + 304, MPI_LONG, 1 - rank, 504, MPI_SUM, window);
  MPI_Rget(in + 400, 9, MPI_INT, 1 - rank, 600, 9, MPI_INT, window, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
}

/* The file has 200 bytes, so the last read ends early. */
static void files(void) {
  MPI_File file;
  MPI_Request request;
  MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, 100 * rank, out, 25, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_sync(file);
  MPI_Barrier(WORLD);
  MPI_File_iread_at(file, 0, in, 40, MPI_CHAR, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_File_read_at(file, 150, in, 1000, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

/* One shared file is opened twice and accessed with split collectives. Then rank 0 writes to 300 files of its own. */
static void many_files(void) {
  int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
  MPI_File file;
  for (int turn = 0; turn < 2; turn++) {
    MPI_File_open(WORLD, "shared", mode, MPI_INFO_NULL, &file);
    MPI_File_write_at_all_begin(file, 8 * rank, out, 8, MPI_CHAR);
    MPI_File_write_at_all_end(file, out, MPI_STATUS_IGNORE);
    MPI_File_read_at_all_begin(file, 8 * rank, in, 8, MPI_CHAR);
    MPI_File_read_at_all_end(file, in, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
  }
  for (int step = 0; rank == 0 && step < 300; step++) {
    char name[32];
    snprintf(name, sizeof name, "step-%d", step);
    MPI_File_open(MPI_COMM_SELF, name, mode, MPI_INFO_NULL, &file);
    MPI_File_write(file, out, 10, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
  }
}

int main(int argc, char **argv) {
  int found = 0;
  CHECK(argc == 2);
  begin(MPI_THREAD_SINGLE);
  CASE(in_place); CASE(one_sided); CASE(files); CASE(many_files);
  MPI_Finalize();
  return !found;
}
