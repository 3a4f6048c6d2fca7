/* The floor: the least that timing every call can cost. Two readings of the cycle counter, a count and a sum. */
#include <mpi.h>

#include "../../runtime/base/base.h"
#include "functions.h"

#define FLOOR(name, parameters, arguments)       \
  uint64_t name##_calls, name##_ticks;           \
  int MPI_##name parameters {                    \
    rs_ticks entered = rs_cycle_clock();             \
    int code = PMPI_##name arguments;            \
    name##_ticks += rs_cycle_clock() - entered;      \
    name##_calls++;                              \
    return code;                                 \
  }
FUNCTIONS(FLOOR)
