#include <mpi.h>

namespace solver {
template <typename T> struct Grid {
  static inline __attribute__((always_inline)) int settle() {
    return MPI_Barrier(MPI_COMM_WORLD) + 1; // inlined
  }
};
}  // namespace solver

extern "C" int library_barrier() {
  return solver::Grid<double>::settle(); // in the library
}
