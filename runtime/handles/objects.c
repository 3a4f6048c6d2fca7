/* Filing and finding objects by their handles. */
#include "handles/objects.h"

#include <sched.h>

struct rs_objects rs_objects;

rs_object *rs_new_object(void) {
  rs_lock();
  rs_object *object = RS_RECORD(object, RS_KIND_OBJECT, NULL);
  rs_commit();
  rs_unlock();
  return object;
}

void rs_objects_start(void) { rs_objects.front = rs_objects.vacant = rs_new_object(); }

void rs_wait_for_objects(void) {
  for (unsigned tries = 1; __atomic_load_n(&rs_objects.locked, __ATOMIC_RELAXED) ||
                           __atomic_exchange_n(&rs_objects.locked, true, __ATOMIC_ACQUIRE);
       tries++)
    if (tries % 256 == 0) sched_yield();
}

static bool may_share_handle(const rs_object *object) {
  return object->kind != RS_OBJECT_RECEIVE && object->kind != RS_OBJECT_TYPE &&
         !(object->flags & RS_REQUEST_PERSISTENT);
}

void rs_file_object(rs_object *object) {
  void **place = rs_map_find(&rs_objects.by_handle, object->handle);
  if (rs_unlikely(!place)) place = rs_map_place(&rs_objects.by_handle, object->handle);
  rs_object *newest = *place;
  object->next = object;
  if (newest) {
    object->next = newest->next;
    newest->next = object;
  }
  *place = object;
  rs_objects.filed_sharers += may_share_handle(object);
}

static __attribute__((noinline)) void file_line(void) {
  while (rs_objects.front != rs_objects.vacant) {
    rs_object *object = rs_objects.front;
    rs_objects.front = object->next;
    rs_file_object(object);
  }
}

RS_ALWAYS_INLINE void **place_of(uint64_t handle) {
  if (rs_objects.front != rs_objects.vacant) file_line();
  void **place = rs_map_find(&rs_objects.by_handle, handle);
  return place && *place ? place : NULL;
}

rs_object *rs_take_object(uint64_t handle) {
  rs_object *front = rs_objects.front;
  if (front != rs_objects.vacant && front->handle == handle && !rs_objects.filed_sharers) {
    rs_objects.front = front->next;
    return front;
  }
  void **place = handle == RS_KEY(MPI_REQUEST_NULL) ? NULL : place_of(handle);
  if (!place) return NULL;
  rs_object *newest = *place, *oldest = newest->next;
  if (oldest == newest) *place = NULL;
  else newest->next = oldest->next;
  rs_objects.filed_sharers -= may_share_handle(oldest);
  return oldest;
}

rs_object *rs_peek_object(uint64_t handle) {
  void **place = place_of(handle);
  return place ? ((rs_object *)*place)->next : NULL;
}
