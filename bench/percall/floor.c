/* The floor: the least that timing every call can cost. Two readings of the cycle counter, a count and a sum. */
#include <mpi.h>

#include "../../runtime/base.h"
#include "functions.h"

#define FLOOR(name, parameters, arguments)       \
  uint64_t name##_calls, name##_ticks;           \
  int MPI_##name parameters {                    \
    rs_ticks entered = rs_counter();             \
    int code = PMPI_##name arguments;            \
    name##_ticks += rs_counter() - entered;      \
    name##_calls++;                              \
    return code;                                 \
  }
FUNCTIONS(FLOOR)
