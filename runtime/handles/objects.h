/* The table of the requests, matched messages and types that the program holds.
 *
 * Most requests end in the order in which they began. So a new object joins a queue, which costs no hashing. Only when
 * an object is wanted that is not at the front are all those in the queue filed in a map by their handles. */
#pragma once
#include "handles/handles.h"

#pragma GCC visibility push(hidden)

typedef rs_object_record rs_object;

extern struct rs_objects {
  /* One list: the queue from `front`, and then from `vacant` on at least one object that is not in use. */
  rs_object *front, *vacant;
  /* A handle's value is the newest of a ring of objects, since small sends may share one handle. */
  rs_map by_handle;
  /* Those in the map that may share a handle with one in the queue, which must then not overtake them. */
  uint32_t filed_sharers;
  /* The bytes of all active requests. */
  uint64_t pending_bytes;
  uint32_t serial;
  bool locked;
  /* A thread has cancelled a request that another was waiting for. From then on any receive may be a cancelled one. */
  bool cancels_claimed;
} rs_objects;

void rs_objects_start(void);
void rs_wait_for_objects(void);

/* Call the functions further down only between `rs_lock_objects` and `rs_unlock_objects`. */
RS_ALWAYS_INLINE void rs_lock_objects(uint32_t modes) {
  if (modes & RS_MODE_LOCKS && __atomic_exchange_n(&rs_objects.locked, true, __ATOMIC_ACQUIRE)) rs_wait_for_objects();
}

RS_ALWAYS_INLINE void rs_unlock_objects(uint32_t modes) {
  if (modes & RS_MODE_LOCKS) __atomic_store_n(&rs_objects.locked, false, __ATOMIC_RELEASE);
}

__attribute__((cold)) rs_object *rs_new_object(void);
void rs_file_object(rs_object *object);
/* These give the oldest object with a handle, or NULL. The first also takes it out of the table. */
rs_object *rs_take_filed_object(uint64_t handle);
rs_object *rs_peek_object(uint64_t handle);

RS_ALWAYS_INLINE rs_object *rs_take_object(uint64_t handle) {
  rs_object *front = rs_objects.front;
  if (rs_unlikely(front == rs_objects.vacant || front->handle != handle || rs_objects.filed_sharers))
    return rs_take_filed_object(handle);
  rs_objects.front = front->next;
  if (!front) __builtin_unreachable();
  return front;
}

/* An object at the end of the queue. Until it is filled, its kind is RS_OBJECT_FREE and readers pass it by. */
RS_ALWAYS_INLINE rs_object *rs_add_object(uint64_t handle) {
  rs_object *object = rs_objects.vacant;
  object->handle = handle;
  if (rs_unlikely(!object->next)) object->next = rs_new_object();
  rs_objects.vacant = object->next;
  return object;
}

RS_ALWAYS_INLINE void rs_deactivate(rs_object *object) {
  if (rs_likely(object->flags & RS_REQUEST_ACTIVE)) rs_objects.pending_bytes -= object->bytes;
  object->flags &= ~(RS_REQUEST_ACTIVE | RS_REQUEST_CANCELLING);
}

/* Frees an object that has been taken out of the table, for the next request to use. */
RS_ALWAYS_INLINE void rs_discard_object(rs_object *object) {
  rs_deactivate(object);
  if (rs_unlikely(object->flags & RS_REQUEST_WILDCARD)) rs_comm_drop(object->link);
  object->kind = RS_OBJECT_FREE;
  object->next = rs_objects.vacant->next;
  rs_objects.vacant->next = object;
}

#pragma GCC visibility pop
