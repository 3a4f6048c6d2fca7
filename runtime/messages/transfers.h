/* What collectives, one-sided calls and file calls add, once they have succeeded. */
#pragma once
#include "messages/messages.h"

#pragma GCC visibility push(hidden)

RS_ALWAYS_INLINE bool rs_is_root(const rs_comm *comm, int root) {
  return root == (comm->inter ? MPI_ROOT : comm->rank);
}

RS_ALWAYS_INLINE bool rs_is_leaf(const rs_comm *comm, int root) {
  return !comm->inter || (root != MPI_ROOT && root != MPI_PROC_NULL);
}

RS_ALWAYS_INLINE int32_t rs_root_of(const rs_comm *comm, int root) {
  return comm->inter && root == MPI_ROOT ? rs_process->rank : rs_world_rank(comm, root);
}

RS_ALWAYS_INLINE bool rs_is_absent(uint64_t absent, int index) { return index < 64 && absent >> index & 1; }

/* The bytes of `blocks` blocks of a vector, but for those marked `absent`. `types` is NULL where all are of `type`. */
RS_INLINE uint64_t rs_vector_bytes(const rs_call *call, const void *counts, size_t count_bytes, MPI_Datatype type,
                                   const MPI_Datatype *types, int blocks, uint64_t absent) {
  uint64_t sum = 0;
  for (int i = 0; i < blocks; i++) {
    MPI_Count count = count_bytes == sizeof(int) ? ((const int *)counts)[i] : ((const MPI_Count *)counts)[i];
    if (!rs_is_absent(absent, i)) sum += types ? rs_bytes(call, count, types[i]) : (uint64_t)count;
  }
  return types ? sum : rs_bytes(call, sum, type);
}

/* Numbers a collective call on its communicator. The number stands in for a tag. */
RS_ALWAYS_INLINE int rs_next_collective(rs_comm *comm) { return (int)++comm->record->collectives; }

/* Counts a call that moved `size.bytes` one way and `other` bytes the other way. With `inward` the first were received.
 * `serial` is that of its request, or 0. */
RS_INLINE void rs_count_transfer(const rs_call *call, bool inward, rs_envelope size, uint64_t other, uint32_t serial) {
  rs_item item = rs_item_of(RS_ROLE_TRANSFER, inward ? RS_COUNTER_INWARD : 0, size, serial);
  item.other = other;
  rs_count(call, item);
}

#pragma GCC visibility pop
