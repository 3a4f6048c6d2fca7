/* The requests, matched messages and types that the program holds.
 *
 * Most requests end in the order in which they began. So new objects wait in a line, and are filed by their handles
 * only when one is wanted that is not at its front. */
#pragma once
#include "handles/handles.h"

#pragma GCC visibility push(hidden)

typedef rs_object_record rs_object;

extern struct rs_objects {
  /* One list: the line from `front`, and then from `vacant` on at least one object that is not in use. */
  rs_object *front, *vacant;
  /* A handle's value is the newest of a ring of objects, since small sends may share one handle. */
  rs_map by_handle;
  /* Those in the map that may share a handle with one in the line, which must then not overtake them. */
  uint32_t filed_sharers;
  /* Of all active requests. */
  uint64_t pending_bytes;
  uint32_t serial;
  bool locked;
  /* A thread has cancelled a request that another was waiting for. From then on any receive may be a cancelled one. */
  bool cancels_claimed;
} rs_objects;

void rs_objects_start(void);
void rs_wait_for_objects(void);

/* The functions below are for between these two. */
RS_ALWAYS_INLINE void rs_lock_objects(uint32_t modes) {
  if (modes & RS_MODE_LOCKS && __atomic_exchange_n(&rs_objects.locked, true, __ATOMIC_ACQUIRE)) rs_wait_for_objects();
}

RS_ALWAYS_INLINE void rs_unlock_objects(uint32_t modes) {
  if (modes & RS_MODE_LOCKS) __atomic_store_n(&rs_objects.locked, false, __ATOMIC_RELEASE);
}

__attribute__((cold)) rs_object *rs_new_object(void);
void rs_file_object(rs_object *object);
/* These give the oldest object with a handle, or NULL. The first also takes it out. */
rs_object *rs_take_object(uint64_t handle);
rs_object *rs_peek_object(uint64_t handle);

/* An object at the end of the line. Until it is filled, its kind is RS_OBJECT_FREE and readers pass it by. */
RS_ALWAYS_INLINE rs_object *rs_add_object(uint64_t handle) {
  rs_object *object = rs_objects.vacant;
  object->handle = handle;
  if (rs_unlikely(!object->next)) object->next = rs_new_object();
  rs_objects.vacant = object->next;
  return object;
}

/* Gives up objects that are out of the line, and that `next` leads through from `first` to `last`. */
RS_ALWAYS_INLINE void rs_vacate(rs_object *first, rs_object *last) {
  if (rs_objects.front == rs_objects.vacant) {
    /* A steady exchange then goes through the same objects in the same order. */
    last->next = rs_objects.vacant;
    rs_objects.front = rs_objects.vacant = first;
  } else {
    last->next = rs_objects.vacant->next;
    rs_objects.vacant->next = first;
  }
}

RS_ALWAYS_INLINE void rs_deactivate(rs_object *object) {
  if (object->flags & RS_REQUEST_ACTIVE) rs_objects.pending_bytes -= object->bytes;
  object->flags &= ~(RS_REQUEST_ACTIVE | RS_REQUEST_CANCELLING);
}

/* For an object that has been taken out. */
RS_ALWAYS_INLINE void rs_discard_object(rs_object *object) {
  rs_deactivate(object);
  if (rs_unlikely(object->flags & RS_REQUEST_WILDCARD)) rs_comm_drop(object->link);
  object->kind = RS_OBJECT_FREE;
  object->flags = 0;
  rs_vacate(object, object);
}

#pragma GCC visibility pop
