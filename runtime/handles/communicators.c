/* Communicators: who is in them, and an identity that all members agree on without talking. */
#include <string.h>

#include "handles/handles.h"

static rs_communicator_record no_record;
rs_comm rs_no_comm = {.record = &no_record, .holders = 1};
rs_comm *rs_comm_cache[1 << RS_COMM_CACHE_BITS];

static rs_map by_handle, classes, ordinals;
static rs_comm *unused;
static uint32_t class_count;

/* Members as (first world rank, count, stride). A first rank of -1 is outside the world. */
typedef struct {
  int32_t *ranges;
  uint32_t count, size;
} members;

static size_t range_bytes(uint32_t ranges) { return 3 * sizeof(int32_t) * ranges; }

static int32_t *copy_ranges(const int32_t *first, uint32_t first_count, const int32_t *second, uint32_t second_count) {
  int32_t *ranges = rs_try_allocate(range_bytes(first_count + second_count) + 1);
  if (ranges && first_count) memcpy(ranges, first, range_bytes(first_count));
  if (ranges && second_count) memcpy(ranges + 3 * first_count, second, range_bytes(second_count));
  return ranges;
}

static void add_member(members *found, int32_t rank) {
  int32_t *last = found->ranges + 3 * (found->count ? found->count - 1 : 0);
  if (found->count && (last[0] < 0) == (rank < 0) && (last[1] == 1 || rank == last[0] + last[1] * last[2])) {
    if (last[1]++ == 1) last[2] = rank - last[0];
  } else {
    memcpy(found->ranges + 3 * found->count++, (int32_t[]){rank, 1, 0}, range_bytes(1));
  }
}

static size_t scratch_bytes(uint32_t size) { return 5 * sizeof(int32_t) * size + 1; }

/* Frees `group`. The ranges lie in scratch memory, which the caller releases. */
static members members_of(MPI_Group group) {
  int size = 0;
  RS_PMPI(Group_size)(group, &size);
  members found = {rs_try_allocate(scratch_bytes(size)), 0, size};
  if (found.ranges) {
    int *own = found.ranges + 3 * size, *world = own + size;
    for (int rank = 0; rank < size; rank++) own[rank] = world[rank] = rank;
    /* Translating can cost size squared, so the world's own group is recognised first. */
    if (group != rs_world_group) RS_PMPI(Group_translate_ranks)(group, size, own, rs_world_group, world);
    for (int rank = 0; rank < size; rank++) add_member(&found, world[rank] == MPI_UNDEFINED ? -1 : world[rank]);
  }
  RS_PMPI(Group_free)(&group);
  return found;
}

static void ask_members(rs_comm *comm, MPI_Comm handle) {
  int inter = 0;
  MPI_Group group;
  RS_PMPI(Comm_rank)(handle, &comm->rank);
  RS_PMPI(Comm_test_inter)(handle, &inter);
  RS_PMPI(Comm_group)(handle, &group);
  members local = members_of(group), remote = {0};
  if (inter) {
    RS_PMPI(Comm_remote_group)(handle, &group);
    remote = members_of(group);
  }
  comm->inter = inter;
  comm->size = local.size;
  comm->peers = inter ? remote.size : local.size;
  comm->local_ranges = local.count;
  comm->remote_ranges = remote.count;
  comm->ranges = copy_ranges(local.ranges, local.count, remote.ranges, remote.count);
  rs_release(local.ranges, scratch_bytes(local.size));
  rs_release(remote.ranges, scratch_bytes(remote.size));
}

static void copy_members(rs_comm *comm, const rs_comm *parent) {
  comm->rank = parent->rank;
  comm->inter = parent->inter;
  comm->size = parent->size;
  comm->peers = parent->peers;
  comm->local_ranges = parent->local_ranges;
  comm->remote_ranges = parent->remote_ranges;
  comm->ranges = copy_ranges(parent->ranges, parent->local_ranges + parent->remote_ranges, NULL, 0);
}

/* Makes what `rs_world_rank` needs: a formula for one range, and a table for more. */
static void prepare_translation(rs_comm *comm) {
  if (!comm->ranges) comm->peers = comm->local_ranges = comm->remote_ranges = 0;
  uint32_t all = comm->local_ranges + comm->remote_ranges, first = comm->inter ? comm->local_ranges : 0;
  for (uint32_t i = 0; i < all; i++) comm->has_outsiders |= comm->ranges[3 * i] < 0;
  if ((all - first > 1 || (all > first && comm->ranges[3 * first] < 0)) &&
      !(comm->world = rs_try_allocate(comm->peers * sizeof *comm->world)))
    comm->peers = 0;
  for (uint32_t i = first, peer = 0; i < all; i++) {
    const int32_t *range = comm->ranges + 3 * i;
    comm->first = range[0] < 0 ? RS_PEER_OUTSIDE : range[0];
    comm->stride = range[2];
    for (int32_t k = 0; comm->world && k < range[1]; k++) comm->world[peer++] = comm->first + k * comm->stride;
  }
}

/* The same from both sides of an intercommunicator. */
static uint64_t members_hash(const rs_comm *comm) {
  if (!comm->ranges) return 1;
  uint64_t local = rs_hash(0, comm->ranges, range_bytes(comm->local_ranges));
  return local +
         (comm->inter ? rs_hash(0, comm->ranges + 3 * comm->local_ranges, range_bytes(comm->remote_ranges)) : 0);
}

static uint64_t class_key(const rs_comm *comm, const char *name) {
  return rs_hash(rs_mix(members_hash(comm), comm->record->made_at), name, strlen(name));
}

static void copy_name(rs_communicator_class_record *record, const char *name) {
  memset(record->name, 0, sizeof record->name);
  memcpy(record->name, name, strnlen(name, sizeof record->name - 1));
}

typedef struct {
  rs_communicator_class_record *record;
  rs_ref ref;
} known_class;

static known_class *add_class(const rs_comm *comm, const char *name) {
  known_class *known = rs_allocate(sizeof *known);
  size_t bytes = range_bytes(comm->local_ranges + comm->remote_ranges);
  rs_communicator_class_record *record = known->record =
      rs_record(RS_KIND_COMMUNICATOR_CLASS, sizeof *record + bytes, &known->ref);
  if (!record) return NULL;
  record->made_at = comm->record->made_at;
  record->first_id = comm->id;
  record->size = comm->size;
  record->remote_size = comm->inter ? comm->peers : 0;
  record->local_ranges = comm->local_ranges;
  record->remote_ranges = comm->remote_ranges;
  copy_name(record, name);
  if (bytes) memcpy(record->ranges, comm->ranges, bytes);
  rs_commit();
  class_count++;
  return *rs_map_place(&classes, class_key(comm, name)) = known;
}

static void join_class(rs_comm *comm, const char *name) {
  known_class *known = rs_map_get(&classes, class_key(comm, name));
  if (!known && class_count < rs_limit(RS_LIMIT_COMMUNICATORS)) known = add_class(comm, name);
  if (known) known->record->made++;
  else rs_flag(RS_FLAG_COMMUNICATOR_OVERFLOW);
  comm->class_record = known ? known->record : NULL;
  comm->record->comm_class = comm->comm_class = known ? known->ref : 0;
}

void rs_comm_named(rs_comm *comm, const char *name) {
  if (comm == &rs_no_comm) return;
  rs_lock();
  rs_communicator_class_record *record = comm->class_record;
  if (record && record->made == 1 && !rs_map_get(&classes, class_key(comm, name))) {
    /* It is alone in its class, so the calls that it has had so far take the name too. */
    void **old = rs_map_place(&classes, class_key(comm, record->name)), *known = *old;
    *old = NULL;
    *rs_map_place(&classes, class_key(comm, name)) = known;
    copy_name(record, name);
  } else {
    if (record) record->made--;
    join_class(comm, name);
  }
  rs_unlock();
}

static rs_comm *new_comm(void) {
  rs_lock();
  rs_comm *comm = unused ? unused : rs_allocate(sizeof *comm);
  unused = comm->next_unused;
  rs_communicator_record *record = comm->record ? comm->record : RS_RECORD(communicator, RS_KIND_COMMUNICATOR, NULL);
  rs_commit();
  rs_unlock();
  *comm = (rs_comm){RS_NO_HANDLE, .record = record, .holders = 1, .sources = -1};
  return comm;
}

void rs_comm_hold(rs_comm *comm) { __atomic_add_fetch(&comm->holders, 1, __ATOMIC_RELAXED); }

void rs_comm_drop(rs_comm *comm) {
  if (__atomic_sub_fetch(&comm->holders, 1, __ATOMIC_ACQ_REL)) return;
  rs_release(comm->world, comm->peers * sizeof *comm->world);
  rs_release(comm->ranges, range_bytes(comm->local_ranges + comm->remote_ranges) + 1);
  rs_lock();
  comm->next_unused = unused;
  unused = comm;
  rs_unlock();
}

static void retire(rs_comm *comm) {
  if (!comm) return;
  comm->handle = RS_NO_HANDLE;
  comm->record->handle = 0;
  rs_comm_drop(comm);
}

void rs_comm_freed(rs_comm *comm, uint64_t handle) {
  rs_lock();
  /* Another thread may have been given the handle since, and has then retired this communicator. */
  void **place = rs_map_find(&by_handle, handle);
  if (place && *place == comm) {
    *place = NULL;
    retire(comm);
  }
  rs_unlock();
}

/* `parent` is NULL where only the members, and how many such communicators they have made, can identify it. */
static rs_comm *add_comm(rs_comm *comm, uint64_t handle, rs_comm *parent, const char *name, rs_ref path) {
  prepare_translation(comm);
  uint64_t hash = members_hash(comm);
  rs_lock();
  if (parent) {
    comm->id = rs_mix(rs_mix(parent->id, parent->children), hash);
  } else {
    void **made = rs_map_place(&ordinals, rs_hash(hash, name, strlen(name)));
    *made = (void *)((rs_word)*made + 1);
    comm->id = rs_hash(rs_mix(hash, (rs_word)*made), name, strlen(name));
  }
  comm->record->id = comm->id;
  comm->record->collectives = 0;
  comm->record->rank = comm->rank;
  comm->record->made_at = path;
  if (name) join_class(comm, name);
  else comm->record->comm_class = comm->comm_class = parent->comm_class;
  rs_publish();
  comm->handle = comm->record->handle = handle;
  void **place = rs_map_place(&by_handle, handle);
  retire(*place);
  *place = comm;
  rs_unlock();
  return comm;
}

rs_comm *rs_comm_made(rs_comm *parent, uint64_t handle, enum rs_origin origin, bool is_comm, rs_ref path) {
  /* Ranks that are left out count it too, so that later children have the same number everywhere. */
  if (origin != RS_ORIGIN_MEMBERS) parent->children++;
  if (is_comm && handle == RS_KEY(MPI_COMM_NULL)) return NULL;
  rs_comm *comm = new_comm();
  origin == RS_ORIGIN_COPY ? copy_members(comm, parent) : ask_members(comm, (MPI_Comm)handle);
  return add_comm(comm, handle, origin == RS_ORIGIN_MEMBERS ? NULL : parent, is_comm ? "" : NULL, is_comm ? path : 0);
}

static rs_comm *discover_comm(MPI_Comm handle) {
  char name[MPI_MAX_OBJECT_NAME] = "";
  int length;
  rs_comm *comm = new_comm();
  ask_members(comm, handle);
  RS_PMPI(Comm_get_name)(handle, name, &length);
  return add_comm(comm, RS_KEY(handle), NULL, name, 0);
}

void rs_communicators_start(void) {
  discover_comm(MPI_COMM_WORLD);
  discover_comm(MPI_COMM_SELF);
}

void rs_comm_cache_start(void) {
  for (size_t i = 0; i < 1 << RS_COMM_CACHE_BITS; i++) rs_comm_cache[i] = &rs_no_comm;
}

rs_comm *rs_find_comm(uint64_t handle, bool discover) {
  rs_lock();
  rs_comm *comm = rs_map_get(&by_handle, handle);
  rs_unlock();
  bool usable = rs_process->state == RS_STATE_RUNNING || rs_process->state == RS_STATE_FINALIZING;
  if (!comm && discover && usable && handle != RS_KEY(MPI_COMM_NULL)) comm = discover_comm((MPI_Comm)handle);
  if (!comm) return &rs_no_comm;
  __atomic_store_n(&rs_comm_cache[rs_comm_index(handle)], comm, __ATOMIC_RELEASE);
  return comm;
}

void rs_find_neighbours(rs_comm *comm, MPI_Comm handle) {
  int topology = MPI_UNDEFINED, sources = 0, weighted;
  RS_PMPI(Topo_test)(handle, &topology);
  if (topology == MPI_DIST_GRAPH) RS_PMPI(Dist_graph_neighbors_count)(handle, &sources, &comm->destinations, &weighted);
  if (topology == MPI_GRAPH) RS_PMPI(Graph_neighbors_count)(handle, comm->rank, &sources);
  if (topology == MPI_CART) {
    RS_PMPI(Cartdim_get)(handle, &sources);
    for (int dimension = 0; dimension < sources && dimension < 32; dimension++) {
      int below, above;
      RS_PMPI(Cart_shift)(handle, dimension, 1, &below, &above);
      comm->absent |= (uint64_t)((below == MPI_PROC_NULL) | (above == MPI_PROC_NULL) << 1) << 2 * dimension;
    }
    sources *= 2;
  }
  if (topology != MPI_DIST_GRAPH) comm->destinations = sources;
  comm->sources = sources;
}
