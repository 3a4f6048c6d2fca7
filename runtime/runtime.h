/* The parts of the runtime and what they share. What wrappers take inline starts in call.h and ends in repeats.h. */
#pragma once
#include "base.h"
#include "functions.h" /* generated: includes mpi.h; RS_ID_Send and RS_HAS_Send for each function */
#include "layout.h"    /* generated from src/record/layout/ */

#pragma GCC visibility push(hidden)

/* Open MPI's predefined handles are addresses in its library, to which the probe must not be linked. */
#if defined(OPEN_MPI) && !defined(RS_STATIC)
#define RS_GLOBALS(X)       \
  X(ompi_mpi_comm_world)    \
  X(ompi_mpi_comm_self)     \
  X(ompi_mpi_comm_null)     \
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

/* ---- library.c: finding the MPI and its functions ---- */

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
};
typedef struct {
  const char *names[RS_NAMES], *group;
  /* The id of its form without `_c`. */
  uint16_t base, traits;
  /* Its row in a thread's table of repeats, or -1. */
  int16_t repeats;
} rs_function_facts;
typedef struct {
  void *next[RS_NAMES];
  rs_ref record;
  /* For its MPI_ and PMPI_ name: `next` has been found, and the function is neither excluded nor special. */
  bool plain[2];
  bool excluded;
} rs_function;
extern const rs_function_facts rs_facts[RS_FUNCTIONS];
extern rs_function rs_functions[RS_FUNCTIONS];

/* The next definition of a function, or NULL. `caller` is an address in the code that wants it. */
void *rs_find_next(unsigned id, unsigned name, rs_word caller);
RS_ALWAYS_INLINE void *rs_next(unsigned id, unsigned name, rs_word caller) {
  void *next = rs_functions[id].next[name];
  return rs_likely(next) ? next : rs_find_next(id, name, caller);
}
/* The probe's own calls, which no tool sees: RS_PMPI(Comm_rank)(comm, &rank). */
#ifdef RS_STATIC
#define RS_PMPI(name)                                 \
  __extension__({                                     \
    extern __typeof__(MPI_##name) __real_PMPI_##name; \
    __real_PMPI_##name;                               \
  })
#else
#define RS_PMPI(name) ((__typeof__(&MPI_##name))rs_next(RS_ID_##name, RS_NAME_PMPI, 0))
#endif
/* Any symbol of the MPI library, such as the PMPI_T_ functions, or NULL. */
void *rs_library_symbol(const char *name);
/* Whether the loaded MPI is of the family that the probe was built for. With `explain`, says so if it is not. */
bool rs_library_matches(rs_word caller, bool explain);
extern rs_word rs_library_start, rs_library_bytes;

/* ---- lifecycle.c ---- */

/* While any bit of `rs_modes` is set, calls leave the plain path. Each call works by the bits that it began with. */
enum {
  /* Before Init, in a forked child, or after the probe has stepped aside. */
  RS_MODE_OFF = 1 << 0,
  /* Under MPI_THREAD_MULTIPLE: time in MPI is shared out between threads, and the table of objects is locked. */
  RS_MODE_THREADS = 1 << 1,
  RS_MODE_LOCKS = 1 << 2,
  RS_MODE_TRACE = 1 << 3,
  RS_MODE_PROBE_RECEIVES = 1 << 4,
  RS_MODE_PROBE_COLLECTIVES = 1 << 5,
  RS_MODE_PAUSED = 1 << 6,
  /* The file cannot grow: a pause without end, since other ranks may count on this one's barriers. */
  RS_MODE_FULL = 1 << 7,
  /* Outside the rank's wall time. */
  RS_MODE_UNCREDITED = 1 << 8,
  RS_MODE_SYSTEM_CLOCK = 1 << 9,
  RS_MODE_QUERY_STATUS = 1 << 10,
  /* `rs_pvars_sample` is to be called before each recorded call. */
  RS_MODE_PVARS = 1 << 11,
  /* Only in a call's own modes: it has changed `rs_here.callbacks`, and changes it back. */
  RS_MODE_TOGGLES_CALLBACKS = 1 << 12,
};
extern uint32_t rs_modes;
void rs_set_modes(uint32_t modes, bool on);
/* NULL until Init is entered. */
extern rs_process_record *rs_process;
/* Polls this close together are a loop that does nothing else. */
extern rs_ticks rs_spin_ticks;
void rs_flag(uint32_t flag);
/* A stated limit, or what the user put in its place. */
uint32_t rs_limit(uint32_t stated);
void rs_add_text(uint32_t topic, const void *bytes, size_t length);
/* Stops timing and counting, with a bit of RS_MODE_PAUSED or RS_MODE_FULL, or goes on again. */
void rs_pause(uint32_t mode, bool on);

typedef struct {
  /* The return address and the stack pointer of the code that made a call, and where its frame pointer was saved. */
  rs_word address, stack;
  const rs_word *frame;
} rs_caller;

void rs_before_init(const rs_caller *caller);
/* `session` is NULL for Init, and else points to the new MPI_Session. */
void rs_after_init(const void *session);
void rs_before_finalize(void);
void rs_after_finalize(void);
void rs_before_abort(int code);
/* Keeps a call from before Init until there is a file to count it in. */
void rs_count_early(unsigned id, uint64_t nanoseconds);
/* The group of all ranks of the job. */
extern MPI_Group rs_world_group;

/* ---- job.c, store.c, staging.c, heartbeat.c: where records live ---- */

/* The folder of this MPI job inside the run folder, made if need be; NULL with errno if that fails. */
const char *rs_job_folder(void);
/* This host's name, fit for a file name. */
const char *rs_host_name(void);
/* The rank and the number of ranks by the launcher's variables, or -1. */
int rs_launcher_rank(void);
int rs_launcher_size(void);

extern rs_header_record *rs_header;
/* The host's file in the job's folder. */
const char *rs_store_path(void);
/* Opens the host's file and sets `rs_header` and `rs_process`, or says why it cannot. */
bool rs_store_open(void);
void rs_store_initialised(void);
void rs_store_finalizing(void);
/* The process is done with MPI, or (`urgent`) is about to end the whole job. */
void rs_store_leave(bool urgent);
/* A zeroed record. Holding the lock, fill it and then call `rs_commit`, which lets readers see it. When the file cannot
 * grow, the record is private and its ref 0. Only a record above 32 KiB may be NULL. */
void *rs_record(unsigned kind, size_t bytes, rs_ref *ref);
void rs_commit(void);
#define RS_RECORD(name, kind, ref) ((rs_##name##_record *)rs_record(kind, sizeof(rs_##name##_record), ref))
/* Like `rs_say`, but once for the whole host. */
void rs_warn_once(const char *what, int error);

void rs_heartbeat_start(void);
/* Stamps the time, the clock's rate and the use of resources. */
void rs_beat(void);
/* CPU time and the program's threads count from here, the end of Init. */
void rs_start_resources(void);

/* ---- The tables ---- */

typedef struct rs_thread rs_thread;
typedef struct rs_site rs_site;
typedef struct rs_entry rs_entry;
typedef rs_object_record rs_object;
typedef struct rs_comm rs_comm;

/* clang-format off */
#include "paths.h"
#include "cells.h"
#include "thread.h"
#include "handles.h"
/* clang-format on */

/* ---- rollcall.c, waits.c: the modes that communicate ---- */

/* Turns on what was asked for. What needs all ranks is left off unless a roll call, made without MPI, finds them all.
 */
void rs_start_communicating(bool has_world);
void rs_stop_communicating(void);
/* A copy of the world for the probe alone, or MPI_COMM_NULL unless all ranks answered the roll call. */
MPI_Comm rs_private_world(void);
/* These run once the call's clock has started, and set `thread->probed_wait`. */
void rs_probe_first(rs_thread *thread, MPI_Comm comm, int source, int tag);
void rs_barrier_first(rs_thread *thread, MPI_Comm comm);

/* ---- regions.c, pvars.c, python.c ---- */

void rs_regions_start(void);
void rs_regions_finish(void);
void rs_regions_thread_ends(rs_thread *thread);
void rs_pvars_start(void);
void rs_pvars_sample(rs_thread *thread);
void rs_pvars_finish(void);
/* Whether calls from this library are to be placed on Python lines. */
bool rs_python_owns(const char *module_path);
/* The node of the thread's innermost Python frame, or `native`. */
rs_ref rs_python_frame(rs_thread *thread, rs_ref native);

/* ---- trace.c ---- */

void rs_trace_start(void);
void rs_trace_finish(void);
/* After each addition to a cell, the call's own first. The call ran from `thread->record->entered` to `left`. */
void rs_trace_tally(rs_thread *thread, rs_entry *entry, rs_ticks left, const rs_item *item);
/* A receive that was posted without a cell of its own, by Start, Startall or Isendrecv; after the call's tally. */
void rs_trace_post(rs_thread *thread, const rs_object *receive);
void rs_trace_region(rs_thread *thread, rs_ref region, rs_ticks ticks, bool entering);

#pragma GCC visibility pop
