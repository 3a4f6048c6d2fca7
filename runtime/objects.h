/* The table of the requests, matched messages and types that the program holds. */
#pragma once
#include "tally.h"

#pragma GCC visibility push(hidden)

extern struct rs_objects {
  /* A handle's value is the newest of a ring of objects, since small sends may share one handle. */
  rs_map by_handle;
  rs_object *unused;
  /* Of all active requests. */
  uint64_t pending_bytes;
  uint32_t serial;
  bool locked;
  /* A thread has cancelled a request that another was waiting for. From then on any receive may be a cancelled one. */
  bool cancels_claimed;
} rs_objects;

void rs_objects_start(void);
rs_object *rs_new_object(void);
void rs_wait_for_objects(void);

/* The functions below are for between these two. */
RS_ALWAYS_INLINE void rs_lock_objects(uint32_t modes) {
  if (modes & RS_MODE_LOCKS && __atomic_exchange_n(&rs_objects.locked, true, __ATOMIC_ACQUIRE)) rs_wait_for_objects();
}

RS_ALWAYS_INLINE void rs_unlock_objects(uint32_t modes) {
  if (modes & RS_MODE_LOCKS) __atomic_store_n(&rs_objects.locked, false, __ATOMIC_RELEASE);
}

RS_ALWAYS_INLINE void rs_file_object(rs_object *object) {
  void **place = rs_map_search(&rs_objects.by_handle, object->handle);
  if (rs_unlikely(!place)) place = rs_map_place(&rs_objects.by_handle, object->handle);
  rs_object *newest = *place;
  object->next = object;
  if (newest) {
    object->next = newest->next;
    newest->next = object;
  }
  *place = object;
}

/* Takes the oldest object at a handle's place out of the table, or gives NULL. */
RS_ALWAYS_INLINE rs_object *rs_take_from(void **place) {
  if (rs_unlikely(!place || !*place)) return NULL;
  rs_object *newest = *place, *oldest = newest->next;
  if (oldest == newest) *place = NULL;
  else newest->next = oldest->next;
  return oldest;
}

RS_ALWAYS_INLINE rs_object *rs_take_object(uint64_t handle) {
  return rs_take_from(rs_map_search(&rs_objects.by_handle, handle));
}

RS_ALWAYS_INLINE rs_object *rs_peek_object(uint64_t handle) {
  rs_object *newest = rs_map_get(&rs_objects.by_handle, handle);
  return newest ? newest->next : NULL;
}

/* An object in the table that is still of kind RS_OBJECT_FREE, so that readers pass it by until it is filled in. */
RS_ALWAYS_INLINE rs_object *rs_add_object(uint64_t handle) {
  rs_object *object = rs_objects.unused;
  if (rs_likely(object)) rs_objects.unused = object->next;
  else object = rs_new_object();
  object->handle = handle;
  rs_file_object(object);
  return object;
}

RS_ALWAYS_INLINE void rs_deactivate(rs_object *object) {
  if (object->flags & RS_REQUEST_ACTIVE) rs_objects.pending_bytes -= object->bytes;
  object->flags &= ~(RS_REQUEST_ACTIVE | RS_REQUEST_CANCELLING);
}

/* For an object that has been taken out of the table. */
RS_ALWAYS_INLINE void rs_discard_object(rs_object *object) {
  rs_deactivate(object);
  if (rs_unlikely(object->flags & RS_REQUEST_WILDCARD)) rs_comm_drop(object->link);
  object->kind = RS_OBJECT_FREE;
  object->next = rs_objects.unused;
  rs_objects.unused = object;
}

#pragma GCC visibility pop
