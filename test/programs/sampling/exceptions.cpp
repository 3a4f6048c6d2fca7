// Throws all the time in two threads, with a registered frame, which makes the compiler's unwinder take a lock.
#include <mpi.h>

#include <cstdio>
#include <ctime>
#include <stdexcept>
#include <thread>

extern "C" void __register_frame(void *);

__attribute__((noinline)) void descend(int depth) {
  if (depth == 0) throw std::runtime_error("bottom");
  descend(depth - 1);
  std::puts("not reached");
}

static void work() {
  for (int round = 0; round < 10000; round++) try {
      descend(8);
    } catch (const std::runtime_error &) {
    }
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  // One common information entry, and the end mark.
  alignas(8) static unsigned char frame[24] = {12, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0x78, 16};
  __register_frame(frame);
  std::thread other(work);
  work();
  other.join();
  std::puts("caught all");
  MPI_Finalize();
}
