// A Kokkos program that knows nothing of rankscope. It prints how many fences its kernels and regions have caused.
#include <mpi.h>

#include <Kokkos_Core.hpp>
#include <cstdio>

namespace solver {
struct Sum {
  void operator()(int i, double &sum) const { sum += i; }
};
}  // namespace solver

// Kokkos::fence ends here in a build for the serial back end, whose library defines this function too.
static int fences;
void Kokkos::fence() { fences++; }

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  fences = 0;
  for (int step = 0; step < 3; step++) {
    double sum = 0;
    Kokkos::Profiling::pushRegion("step");
    Kokkos::parallel_for("update", 100, [](int) {});
    Kokkos::parallel_reduce(100, solver::Sum(), sum);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    Kokkos::Profiling::popRegion();
  }
  std::printf("%d fences\n", fences);
  MPI_Finalize();
  Kokkos::parallel_for("late", 1, [](int) {});
  Kokkos::finalize();
}
