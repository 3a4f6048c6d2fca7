/* Two references that only add up a count and a time. The floor, the least that timing every call can cost, reads the
 * cycle clock twice. The textbook timer, made with -DTEXTBOOK, calls MPI_Wtime twice. */
#include <mpi.h>

#include "../../runtime/base/base.h"
#include "functions.h"

#ifdef TEXTBOOK
#define NOW PMPI_Wtime()
#else
#define NOW rs_cycle_clock()
#endif

#define TIMED(name, parameters, arguments) \
  uint64_t name##_calls;                   \
  __typeof__(NOW) name##_time;             \
  int MPI_##name parameters {              \
    __typeof__(NOW) entered = NOW;         \
    int code = PMPI_##name arguments;      \
    name##_time += NOW - entered;          \
    name##_calls++;                        \
    return code;                           \
  }
FUNCTIONS(TIMED)
