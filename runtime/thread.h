/* What a thread counts in: threads.c, stacks.c, modules.c, paths.c and cells.c. Part of runtime.h. */
#pragma once

typedef struct rs_thread rs_thread;
typedef struct rs_site rs_site;
typedef struct rs_entry rs_entry;
typedef rs_object_record rs_object;

typedef struct {
  const rs_word *slot;
  rs_word value;
} rs_check;

/* Shows that the stack is as it once was: the same return address and stack pointer, and all checks hold. */
typedef struct {
  rs_word address, stack;
  /* The first two checks, and the others in pairs that end at a check with no slot; NULL if there are none. */
  rs_check first[2];
  const rs_check *further;
} rs_proof;

/* One known shape of the stack. */
typedef struct {
  rs_proof proof;
  /* The function's id; its site, unless that depends on Python's frames too; and the site's region. */
  uint32_t id, further_checks;
  rs_ref region, frame;
  rs_site *site;
  rs_check further[];
} rs_stack;

/* One call, message or request to count. */
typedef struct {
  unsigned role, flags;
  int32_t peer;
  rs_ref group;
  /* `other` is what a transfer moved in the other direction. */
  uint64_t bytes, other;
  /* For the trace alone. */
  int tag;
  uint64_t comm, serial;
} rs_item;

/* The arguments that decide the cell of a call, as the program gave them. */
typedef struct {
  rs_handle comm, type;
  int peer, count;
} rs_arguments;

/* Part of every context, so that no call is taken for a repeat once a handle or an address may mean something else. */
extern uint64_t rs_epoch;
RS_ALWAYS_INLINE void rs_forget_repeats(void) { __atomic_add_fetch(&rs_epoch, 1ull << 32, __ATOMIC_RELAXED); }

/* A thread's grip on one cell. */
struct rs_entry {
  /* A call in this context, from this stack and with these arguments is a repeat: it counts here with no look-up. */
  uint64_t context;
  rs_proof proof;
  rs_arguments arguments;
  /* Its place in `thread->last`, and the entry that came after it there, last time. */
  rs_entry **slot, *successor;
  /* The thread's record, and what it says from `path` on during such a call. */
  rs_thread_record *now;
  rs_pair whereabouts;
  rs_cell_record *cell;
  /* Calls of at least `least` ticks and less than `least + span` need only be added up. */
  rs_ticks least, span;
  /* The cell's size; its role, flags and peer; and its path and group. */
  uint64_t size, what, where;
  rs_thread *thread;
  rs_site *site;
  /* The entry that took the last completion of a request that started here. */
  rs_entry *completion;
  /* What else a repeat needs: the object of its request, the source that a receive expects, or a transfer's other
   * bytes and its communicator. */
  union {
    rs_object request;
    int source;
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
  /* Where `proof` is from. */
  const rs_stack *stack;
  /* The second is the same while the last addition was a repeat, and else NULL. */
  struct rs_trace_memo *traced, *steady;
};

enum { RS_LANE_CALL, RS_LANE_SENT, RS_LANE_RECEIVED, RS_LANES };
/* A thread's grip on one call path. */
struct rs_site {
  rs_entry *recent[RS_LANES];
  /* 0 at the site of calls that are paused or excluded. */
  rs_ref path;
  uint64_t salt;
};

typedef struct rs_comm rs_comm;

enum { RS_STACK_CACHE_BITS = 10, RS_TYPE_CACHE_BITS = 8, RS_COMM_CACHE_BITS = 6, RS_REPEAT_SLOTS = 64 };
struct rs_thread {
  rs_thread_record *record;
  /* That of the call in progress, unless it is a repeat; `rs_no_stack` if it does not settle the call's site. */
  const rs_stack *stack;
  /* The ref of the open region. */
  uint64_t region;
  rs_ref ref;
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
  void *regions, *python;
  struct rs_trace_writer *trace;
  struct {
    uint64_t handle;
    rs_comm *comm;
  } comms[1 << RS_COMM_CACHE_BITS];
  struct {
    uint64_t handle, bytes;
  } types[1 << RS_TYPE_CACHE_BITS];
  /* By the caller's address and stack pointer: the last stack that was looked up, and for each function that has
   * repeats, the entry of the last call that can be repeated. */
  const rs_stack *recent[1 << RS_STACK_CACHE_BITS];
  rs_entry *last[RS_REPEATING][RS_REPEAT_SLOTS];
};
extern rs_thread *rs_threads;

extern __thread struct rs_here {
  rs_thread *thread;
  /* The stack pointer of the caller of the MPI call in progress, or 0. Calls from deeper down are MPI's own. */
  rs_word guard;
  /* While a Fortran binding is on its way to the C function: RS_AWAITING of that function, and who called the binding.
   */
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
RS_ALWAYS_INLINE void rs_set_region(rs_thread *thread, rs_ref region) { thread->region = region; }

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
/* mpi4py's code, once a call has come from it. */
extern rs_word rs_mpi4py_start, rs_mpi4py_bytes;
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
/* Also sets `thread->stack`. */
rs_site *rs_find_site(rs_thread *thread, unsigned id, const rs_caller *caller);

extern rs_entry rs_no_entry;
rs_entry *rs_find_entry(rs_thread *thread, rs_site *site, uint64_t what, uint64_t where, uint64_t bytes);
void rs_note_unusual_time(rs_entry *entry, rs_ticks ticks);
void rs_note_probed_wait(rs_thread *thread, rs_entry *entry);
/* Takes back the message of a send that was cancelled. */
void rs_uncount_send(rs_thread *thread, rs_entry *entry, uint64_t bytes);
