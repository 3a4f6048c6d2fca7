/* The program's MPI library: its functions, its handles, and the probe's own calls to it. */
#pragma once
#include "base/process.h"
#include "base/symbols.h"
#include "functions.h"

#pragma GCC visibility push(hidden)

/* Open MPI's predefined handles are addresses in its library, to which the probe must not be linked. */
#if defined(OPEN_MPI) && !defined(RS_STATIC)
#define RS_GLOBALS(X)       \
  X(ompi_mpi_comm_world)    \
  X(ompi_mpi_comm_self)     \
  X(ompi_mpi_comm_null)     \
  X(ompi_mpi_file_null)     \
  X(ompi_request_null)      \
  X(ompi_mpi_byte)          \
  X(ompi_mpi_datatype_null) \
  X(ompi_mpi_op_no_op) X(ompi_mpi_double) X(ompi_mpi_int) X(ompi_mpi_op_max) X(ompi_mpi_unsigned) X(ompi_mpi_char)
#define RS_GLOBAL_FIELD(name) void *name;
extern struct rs_globals { RS_GLOBALS(RS_GLOBAL_FIELD) } rs_globals;
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) ((type)rs_globals.global)
#endif

/* Any handle as a number, and as a table key. */
typedef __typeof__(__builtin_choose_expr(sizeof(MPI_Comm) == 4, (uint32_t)0, (uint64_t)0)) rs_handle;
#define RS_KEY(handle) (sizeof(handle) == 4 ? (uint64_t)(uint32_t)(rs_word)(handle) : (uint64_t)(rs_word)(handle))

/* The names under which a function is called: these two, and up to four of Fortran's. */
enum { RS_NAME_MPI, RS_NAME_PMPI, RS_NAMES = 6 };
enum {
  /* It keeps track of requests, communicators or types, and so must be seen even when it is not timed. */
  RS_TRAIT_TRACKS = 1,
  RS_TRAIT_RUNS_CALLBACKS = 2,
  RS_TRAIT_LIFECYCLE = 4,
  /* Its result is no error code. */
  RS_TRAIT_GIVES_VALUE = 8,
  /* mpi4py calls it for itself around most messages, and scripts hardly ever do. */
  RS_TRAIT_MPI4PY_ASKS = 16,
  /* It involves no other process, as MPI_Comm_rank and MPI_Type_size. */
  RS_TRAIT_LOCAL = 32,
};
typedef struct {
  const char *names[RS_NAMES], *group;
  /* The id of its form without `_c`. */
  uint16_t base, traits;
} rs_function_facts;
typedef struct {
  /* For each of its names, the function that the wrapper calls. It is set before the wrapper can be reached. */
  void *next[RS_NAMES];
  rs_ref record;
  /* For its MPI_ and PMPI_ name: whether calls may take the quick way through the wrapper. */
  bool plain[2];
  bool excluded;
} rs_function;
extern const rs_function_facts rs_facts[RS_FUNCTIONS];
extern rs_function rs_functions[RS_FUNCTIONS];

/* The probe's own calls, which no tool sees: RS_PMPI(Comm_rank)(comm, &rank). */
#ifdef RS_STATIC
#define RS_PMPI(name)                                 \
  __extension__({                                     \
    extern __typeof__(MPI_##name) __real_PMPI_##name; \
    __real_PMPI_##name;                               \
  })
#else
#define RS_PMPI(name) ((__typeof__(&MPI_##name))rs_functions[RS_ID_##name].next[RS_NAME_PMPI])
#endif
/* Any symbol of the MPI library, such as the PMPI_T_ functions, or NULL. */
void *rs_library_symbol(const char *name);
/* Whether the loaded MPI is of the family that the probe was built for. With `explain`, says so if it is not. */
bool rs_library_matches(bool explain);
/* Where the code of the MPI library lies. */
extern rs_word rs_library_start, rs_library_bytes;

/* The group of all ranks of the job. */
extern MPI_Group rs_world_group;

#pragma GCC visibility pop
