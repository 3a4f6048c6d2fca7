/* What the probe knows of communicators, types and statuses. */
#pragma once
#include "threads/threads.h"

#pragma GCC visibility push(hidden)

typedef struct rs_comm rs_comm;

/* A communicator, or the one behind a window or file. */
struct rs_comm {
  /* RS_NO_HANDLE unless the program holds it. */
  uint64_t handle;
  /* Peer r is world rank `first + r * stride`, or `world[r]` where there is that table. */
  int32_t *world, first, stride;
  /* The size of the group that peers are in: the remote one of an intercommunicator. */
  uint32_t peers;
  rs_ref comm_class;
  rs_communicator_record *record;
  uint64_t id, children;
  int rank, size;
  bool inter, has_outsiders;
  /* A reference count: one for its handle, and one for each pending wildcard receive on it. */
  uint32_t holders;
  /* The numbers of neighbours in its topology; `sources` is -1 until `rs_find_neighbours` has run. A bit of `absent`
   * marks a neighbour that is MPI_PROC_NULL. */
  int sources, destinations;
  uint64_t absent;
  uint32_t local_ranges, remote_ranges;
  int32_t *ranges;
  rs_communicator_class_record *class_record;
  rs_comm *next_unused;
};
#define RS_NO_HANDLE UINT64_MAX
/* Stands for no communicator. */
extern rs_comm rs_no_comm;
/* A COPY has the members of its parent, a CHILD is made by all ranks of its parent, and one of MEMBERS by its own
 * members alone. */
enum rs_origin { RS_ORIGIN_COPY, RS_ORIGIN_CHILD, RS_ORIGIN_MEMBERS };

/* The first is for before Init, and the second for when the world exists. */
void rs_comm_cache_start(void);
void rs_communicators_start(void);
/* The communicator with a handle, or `rs_no_comm`. Give `discover` only for a valid MPI_Comm, that is after a call on
 * it has succeeded: MPI is then asked about one that is new, and asking about a bad handle would be an error. */
rs_comm *rs_find_comm(uint64_t handle, bool discover);
/* `is_comm` is false for a window or file, whose calls count in the parent's communicator class. The result is
 * NULL for MPI_COMM_NULL. */
rs_comm *rs_comm_made(rs_comm *parent, uint64_t handle, enum rs_origin origin, bool is_comm, rs_ref path);
/* The record that stands in for the communicator class of a file which has been opened on `parent`. */
rs_ref rs_file_class(const rs_comm *parent, const char *name);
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

RS_ALWAYS_INLINE unsigned rs_type_index(uint64_t handle) { return handle * RS_GOLDEN >> (64 - RS_TYPE_CACHE_BITS); }

/* All threads share this cache without a lock. That is safe because an `rs_comm` is reused but never released, and has
 * a handle only while the rest of it is complete. */
enum { RS_COMM_CACHE_BITS = 11 };
extern rs_comm *rs_comm_cache[1 << RS_COMM_CACHE_BITS];
RS_ALWAYS_INLINE unsigned rs_comm_index(uint64_t handle) { return handle * RS_GOLDEN >> (64 - RS_COMM_CACHE_BITS); }

/* The same as `rs_find_comm`, through the cache. */
RS_INLINE rs_comm *rs_comm_of(uint64_t handle, bool discover) {
  rs_comm *comm = __atomic_load_n(&rs_comm_cache[rs_comm_index(handle)], __ATOMIC_ACQUIRE);
  return rs_likely(__atomic_load_n(&comm->handle, __ATOMIC_ACQUIRE) == handle) ? comm : rs_find_comm(handle, discover);
}

/* The world rank of a peer, or one of the RS_PEER_ values. */
RS_INLINE int32_t rs_world_rank(const rs_comm *comm, int rank) {
  if (rs_unlikely((uint32_t)rank >= comm->peers)) return rank == MPI_ANY_SOURCE ? RS_PEER_ANY : RS_PEER_NONE;
  if (rs_unlikely(comm->world)) return comm->world[rank];
  int32_t peer = comm->first + rank * comm->stride;
  if (peer < 0 || rank < 0) __builtin_unreachable();
  return peer;
}

/* Asking MPI for a status's bytes costs as much as all the rest of a call, so known layouts are read directly. */
RS_ALWAYS_INLINE uint64_t rs_peek_status(const MPI_Status *status) {
#if defined(MPI_ABI_VERSION)
  return (uint32_t)status->MPI_internal[0] | (uint64_t)((uint32_t)status->MPI_internal[1] >> 1) << 32;
#elif defined(OPEN_MPI)
  return status->_ucount;
#elif defined(MPICH_VERSION)
  return (uint32_t)status->count_lo | (uint64_t)((uint32_t)status->count_hi_and_cancelled >> 1) << 32;
#else
  (void)status;
  return 0;
#endif
}

#pragma GCC visibility pop
