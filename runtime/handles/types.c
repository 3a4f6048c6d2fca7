/* The sizes of types, and of the messages that statuses describe. */
#include <string.h>

#include "handles/objects.h"

static uint32_t followed;

uint64_t rs_find_type_bytes(rs_thread *thread, MPI_Count count, MPI_Datatype type) {
  /* With nothing to move, a type need not be valid. MPICH 5 reports success once an error handler has returned. */
  if (count <= 0 || type == MPI_DATATYPE_NULL) return 0;
  MPI_Count bytes = 0;
#ifdef RS_HAS_Type_size_x
  RS_PMPI(Type_size_x)(type, &bytes);
#else
  RS_PMPI(Type_size_c)(type, &bytes);
#endif
  unsigned at = rs_type_index(RS_KEY(type));
  thread->types[at].bytes = bytes;
  thread->types[at].handle = RS_KEY(type);
  return (uint64_t)count * bytes;
}

/* Handles are used again at once. No thread can be using this one, so clearing it from other threads is safe. */
void rs_forget_type(MPI_Datatype type) {
  unsigned at = rs_type_index(RS_KEY(type));
  for (rs_thread *thread = __atomic_load_n(&rs_threads, __ATOMIC_ACQUIRE); thread; thread = thread->next)
    if (thread->types[at].handle == RS_KEY(type)) __atomic_store_n(&thread->types[at].handle, 0, __ATOMIC_RELAXED);
}

void rs_type_made(MPI_Datatype type, rs_ref path) {
  uint32_t modes = rs_modes;
  rs_forget_type(type);
  rs_lock_objects(modes);
  if (followed < RS_LIMIT_TYPES) {
    rs_object *object = rs_add_object(RS_KEY(type));
    object->path = object->made_at = path;
    object->flags = 0;
    rs_publish();
    object->kind = RS_OBJECT_TYPE;
    followed++;
  } else {
    rs_flag(RS_FLAG_TYPE_OVERFLOW);
  }
  rs_unlock_objects(modes);
}

void rs_type_freed(MPI_Datatype type) {
  uint32_t modes = rs_modes;
  if (modes & RS_MODE_OFF) return;
  rs_forget_type(type);
  rs_lock_objects(modes);
  rs_object *object = rs_peek_object(RS_KEY(type));
  if (object && object->kind == RS_OBJECT_TYPE) {
    rs_discard_object(rs_take_object(RS_KEY(type)));
    followed--;
  }
  rs_unlock_objects(modes);
}

uint64_t rs_query_status(const MPI_Status *status) {
  MPI_Count bytes = 0;
#ifdef RS_HAS_Get_elements_x
  RS_PMPI(Get_elements_x)(status, MPI_BYTE, &bytes);
#else
  RS_PMPI(Get_elements_c)(status, MPI_BYTE, &bytes);
#endif
  return bytes > 0 ? bytes : 0;
}

bool rs_status_is_readable(void) {
  const MPI_Count bytes = 0x123456789;
  MPI_Status status;
  memset(&status, 0, sizeof status);
#ifdef RS_HAS_Status_set_elements_x
  RS_PMPI(Status_set_elements_x)(&status, MPI_BYTE, bytes);
#else
  RS_PMPI(Status_set_elements_c)(&status, MPI_BYTE, bytes);
#endif
  RS_PMPI(Status_set_cancelled)(&status, 0);
  return rs_peek_status(&status) == (uint64_t)bytes;
}
