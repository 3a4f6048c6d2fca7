/* The parts of the runtime and what they share. The inline path of a call is in call.h, messages.h and requests.h. */
#pragma once
#include "base.h"
#include "functions.h" /* generated: includes mpi.h; RS_ID_Send and RS_HAS_Send for each function */
#include "layout.h"    /* generated from src/record/layout/ */

#pragma GCC visibility push(hidden)

/* Open MPI's predefined handles are addresses in its library, to which the probe must not be linked. */
#if defined(OPEN_MPI) && !defined(RS_STATIC)
#define RS_GLOBALS(X) \
  X(ompi_mpi_comm_world) X(ompi_mpi_comm_self) X(ompi_mpi_comm_null) X(ompi_request_null) X(ompi_mpi_byte) \
  X(ompi_mpi_datatype_null) X(ompi_mpi_op_no_op) X(ompi_message_no_proc) X(ompi_mpi_errors_return) \
  X(ompi_mpi_double) X(ompi_mpi_int64_t) X(ompi_mpi_uint64_t) X(ompi_mpi_int) X(ompi_mpi_op_max) X(ompi_mpi_op_min) \
  X(ompi_mpi_unsigned) X(ompi_mpi_unsigned_long) X(ompi_mpi_unsigned_long_long) X(ompi_mpi_count) X(ompi_mpi_char)
#define RS_GLOBAL_FIELD(name) void *name;
extern struct rs_globals { RS_GLOBALS(RS_GLOBAL_FIELD) } rs_globals;
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) ((type)rs_globals.global)
#endif

/* Any handle as a table key. */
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
};
typedef struct {
  const char *names[RS_NAMES], *group;
  /* The id of its form without `_c`. */
  uint16_t base, traits;
} rs_function_facts;
typedef struct {
  /* The next MPI_ and PMPI_ function, once a call has shown that the function is neither excluded nor special. */
  void *plain[2];
  void *next[RS_NAMES];
  rs_ref record;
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
#define RS_PMPI(name) __extension__({ extern __typeof__(MPI_##name) __real_PMPI_##name; __real_PMPI_##name; })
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
  RS_MODE_OFF = 1,
  /* Under MPI_THREAD_MULTIPLE: time in MPI is shared out between threads, and the table of objects is locked. */
  RS_MODE_THREADS = 2,
  RS_MODE_LOCKS = 4096,
  RS_MODE_TRACE = 4,
  RS_MODE_PROBE_RECEIVES = 8,
  RS_MODE_PROBE_COLLECTIVES = 16,
  RS_MODE_PAUSED = 32,
  /* The file cannot grow: a pause without end, since other ranks may count on this one's barriers. */
  RS_MODE_FULL = 64,
  /* Outside the rank's wall time. */
  RS_MODE_UNCREDITED = 128,
  RS_MODE_SYSTEM_CLOCK = 256,
  RS_MODE_QUERY_STATUS = 512,
  /* `rs_pvars_sample` is to be called before each recorded call. */
  RS_MODE_PVARS = 2048,
  /* Only in a call's own modes: it has changed `rs_here.callbacks`, and changes it back. */
  RS_MODE_TOGGLES_CALLBACKS = 1024,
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
  /* The return address, the stack pointer and the frame pointer of the code that made a call. */
  rs_word address, stack, frame;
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

/* ---- threads.c, frames.c, stacks.c, cells.c: what a thread counts in ---- */

typedef struct rs_thread rs_thread;
typedef struct rs_site rs_site;

typedef struct rs_entry rs_entry;
typedef rs_object_record rs_object;

/* The arguments that decide the cell of a call, as the program gave them. */
typedef struct {
  uint64_t comm, type, numbers;
} rs_arguments;

/* A thread's grip on one cell. */
struct rs_entry {
  /* A call with these arguments counts here, with no look at its communicator or type. */
  rs_arguments arguments;
  /* The entry of the call that came next at this site, last time. */
  rs_entry *successor;
  rs_cell_record *cell;
  /* Calls of at least `least` ticks and less than `least + span` need only be added up. */
  rs_ticks least, span;
  /* The cell's size; its role, flags and peer; and its path and group. */
  uint64_t size, what, where;
  rs_site *site;
  /* The entry that took the last completion of a request that started here. */
  rs_entry *completion;
  /* What else follows from the arguments: the object of a request, or a transfer's other bytes and its communicator. */
  union {
    rs_object request;
    struct {
      uint64_t other;
      rs_communicator_record *communicator;
    };
  };
  uint64_t comm_id;
  rs_spread_record *spread;
  rs_waited_record *waited;
  rs_band_record **bands;
  rs_ref ref;
  /* For the trace. */
  uint32_t ordinal;
  uint64_t traced;
};

enum { RS_LANE_CALL, RS_LANE_SENT, RS_LANE_RECEIVED, RS_LANES };
/* A thread's grip on one call path. */
struct rs_site {
  rs_entry *recent[RS_LANES];
  /* 0 at the site of calls that are paused or excluded. */
  rs_ref path;
  uint64_t salt;
};

typedef struct {
  const rs_word *slot;
  rs_word value;
} rs_check;
/* One known shape of the stack: it is the present one if all its checks hold. */
typedef struct {
  rs_word address_key, stack_key;
  rs_site *site;
  const rs_check *end;
  rs_ref frame;
  bool python;
  rs_check check[];
} rs_stack;

typedef struct rs_comm rs_comm;

enum { RS_STACK_CACHE_BITS = 10, RS_TYPE_CACHE_BITS = 8, RS_COMM_CACHE_BITS = 6 };
struct rs_thread {
  rs_thread_record *record;
  rs_ticks bin_end;
  /* The caller's frame pointer, where a check can read it. */
  rs_word caller_frame;
  rs_word region_key;
  rs_ref region, ref;
  /* Room for the requests of one Wait or Test call. */
  int room;
  MPI_Request *handles;
  MPI_Status *statuses;
  rs_object **objects;
  rs_cell_record **completions;
  /* Counted in `rs_process->inside`. */
  bool shares_time;
  /* The last search for a site met a new stack or path, which is too slow to count as part of the call. */
  bool learned;
  rs_ticks probed_wait;
  uint32_t unloads;
  rs_map stacks, sites, entries;
  rs_site silent;
  rs_entry discard;
  rs_cell_record discarded;
  /* The next of all threads, the next unused one, and the one that counts calls made by callbacks. */
  rs_thread *next, *next_unused, *inner;
  /* Owned by regions.c, python.c and trace.c. */
  void *regions, *python, *trace;
  struct {
    uint64_t handle;
    rs_comm *comm;
  } comms[1 << RS_COMM_CACHE_BITS];
  struct {
    uint64_t handle, bytes;
  } types[1 << RS_TYPE_CACHE_BITS];
  const rs_stack *recent[1 << RS_STACK_CACHE_BITS];
};
extern rs_thread *rs_threads;

extern __thread struct rs_here {
  rs_thread *thread;
  /* The stack pointer of the caller of the MPI call in progress, or 0. Calls from deeper down are MPI's own. */
  rs_word guard;
  /* While a Fortran binding is on its way to the C function: RS_AWAITING of that function, and who called the binding. */
  uint32_t awaited;
  const rs_caller *binding;
  /* The call in progress may run the program's attribute callbacks. */
  bool callbacks;
} rs_here __attribute__((tls_model("initial-exec")));
#define RS_AWAITING(id) ((id) + 1u)
#define RS_AWAITED_BY_CALLBACK (1u << 31)

/* The calling thread's tables. Only while RS_MODE_OFF is clear. */
rs_thread *rs_this_thread(void);
rs_thread *rs_inner_thread(rs_thread *outer);
/* Brings the course of the thread's time in MPI up to the end of a stretch that is about to be added to it. */
void rs_close_bins(rs_thread *thread, rs_ticks from, rs_ticks to);

/* Later calls of this thread carry this region record, or none for 0. */
RS_ALWAYS_INLINE void rs_set_region(rs_thread *thread, rs_ref region) {
  thread->region = region;
  thread->region_key = region * RS_GOLDEN;
}

/* Stands for any frame once the limit on paths is reached. */
#define RS_FOLDED_FRAME UINT32_MAX
/* The node for a place in a module, reached from the node `caller` (0 for the outermost). */
rs_ref rs_frame(rs_ref caller, rs_ref module, uint32_t offset);
/* The same for a return address. */
rs_ref rs_native_frame(rs_ref caller, rs_word address);
/* Whether an address lies in the C library. */
bool rs_is_libc(rs_word address);
/* Whether an address lies in mpi4py. */
bool rs_is_python(rs_word address);
/* The module for the frames of one function in a script. */
rs_ref rs_source_module(const char *file, const char *function);
rs_site *rs_site_at(rs_thread *thread, unsigned id, rs_ref frame);
/* The path with the same function and region, but no frames. */
rs_ref rs_folded_path(rs_ref path);
/* Counts the calls of dlclose, after each of which an address may mean other code. */
extern uint32_t rs_unloads;

/* Whether the stack shows that the wrapper which set this guard is no longer on it. */
bool rs_was_unwound(rs_word guard);
extern const rs_stack rs_no_stack;
rs_site *rs_find_site(rs_thread *thread, unsigned id, rs_word address, rs_word stack);

extern rs_entry rs_no_entry;
rs_entry *rs_find_entry(rs_thread *thread, rs_site *site, uint64_t what, uint64_t where, uint64_t bytes);
void rs_note_unusual_time(rs_entry *entry, rs_ticks ticks);
void rs_note_probed_wait(rs_thread *thread, rs_entry *entry);
/* Takes back the message of a send that was cancelled. */
void rs_uncount_send(rs_thread *thread, rs_entry *entry, uint64_t bytes);

/* ---- communicators.c, types.c ---- */

/* A communicator, or the one behind a window or file. */
struct rs_comm {
  /* Peer r is world rank `first + r * stride`, or `world[r]` where there is that table. */
  int32_t *world, first, stride;
  /* The size of the group that peers are in: the remote one of an intercommunicator. */
  uint32_t peers;
  rs_ref group;
  rs_communicator_record *record;
  uint64_t id, children;
  int rank, size;
  bool inter, has_outsiders;
  /* Its handle and its pending wildcard receives. */
  uint32_t holders;
  /* -1 until asked for. A bit of `absent` marks a neighbour that is MPI_PROC_NULL. */
  int sources, destinations;
  uint64_t absent;
  uint32_t local_ranges, remote_ranges;
  int32_t *ranges;
  rs_group_record *group_record;
  rs_comm *next_unused;
};
/* Changes whenever a handle may have come to mean another communicator or type. */
extern uint64_t rs_handle_epoch;
/* Stands for no communicator. */
extern rs_comm rs_no_comm;
enum rs_origin { RS_ORIGIN_COPY, RS_ORIGIN_CHILD, RS_ORIGIN_MEMBERS };

void rs_communicators_start(void);
/* With `discover`, the handle is a valid MPI_Comm, about which MPI is asked if it is new. */
rs_comm *rs_find_comm(rs_thread *thread, uint64_t handle, bool discover);
/* `is_comm` is false for a window or file, which the parent's group counts. */
void rs_comm_made(rs_comm *parent, uint64_t handle, enum rs_origin origin, bool is_comm, rs_ref path);
void rs_comm_named(rs_comm *comm, const char *name);
void rs_comm_hold(rs_comm *comm);
void rs_comm_drop(rs_comm *comm);
void rs_comm_freed(rs_comm *comm, uint64_t handle);
void rs_find_neighbours(rs_comm *comm, MPI_Comm handle);

uint64_t rs_find_type_bytes(rs_thread *thread, MPI_Count count, MPI_Datatype type);
void rs_forget_type(MPI_Datatype type);
void rs_type_made(MPI_Datatype type, rs_ref path);
void rs_type_freed(MPI_Datatype type);
/* Whether the byte count can be read straight from a status, as `rs_peek_status` does. */
bool rs_status_is_readable(void);
uint64_t rs_query_status(const MPI_Status *status);

/* ---- rollcall.c, waits.c: the modes that communicate ---- */

/* Turns on what was asked for. What needs all ranks is left off unless a roll call, made without MPI, finds them all. */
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
void rs_trace_tally(rs_thread *thread, rs_entry *entry, rs_ticks left, uint64_t bytes, int tag, uint64_t comm,
                    uint64_t serial);
/* A receive that was posted without a cell of its own, by Start, Startall or Isendrecv; after the call's tally. */
void rs_trace_post(rs_thread *thread, const rs_object *receive);
void rs_trace_region(rs_thread *thread, rs_ref region, rs_ticks ticks, bool entering);

#pragma GCC visibility pop
