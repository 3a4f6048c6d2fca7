/* The map of objects by their handles. To "file" an object is to move it there from the queue; see objects.h. */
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

void rs_objects_start(void) {
  rs_objects.front = rs_objects.vacant = rs_new_object();
  rs_objects.by_handle = rs_sparse_map();
}

void rs_wait_for_objects(void) {
  for (unsigned tries = 1; __atomic_load_n(&rs_objects.locked, __ATOMIC_RELAXED) ||
                           __atomic_exchange_n(&rs_objects.locked, true, __ATOMIC_ACQUIRE);
       tries++)
    if (tries % 256 == 0) sched_yield();
}

/* Sends and receives come in any order, and a branch on their kind would be mispredicted. So this file uses bit
 * masks. */
static bool may_share_handle(const rs_object *object) {
  return (object->kind != RS_OBJECT_RECEIVE) & (object->kind != RS_OBJECT_TYPE) &
         !(object->flags & RS_REQUEST_PERSISTENT);
}

void rs_file_object(rs_object *object) {
  void **place = rs_map_search(&rs_objects.by_handle, object->handle);
  if (rs_unlikely(!place)) place = rs_map_place(&rs_objects.by_handle, object->handle);
  rs_object *newest = (rs_object *)((rs_word)*place | ((rs_word)object & -(rs_word) !*place));
  object->next = object;
  object->next = newest->next;
  newest->next = object;
  *place = object;
  rs_objects.filed_sharers += may_share_handle(object);
}

static __attribute__((noinline)) void file_queue(void) {
  while (rs_objects.front != rs_objects.vacant) {
    rs_object *object = rs_objects.front;
    rs_objects.front = object->next;
    rs_file_object(object);
  }
}

RS_ALWAYS_INLINE void **place_of(uint64_t handle) {
  if (rs_objects.front != rs_objects.vacant) file_queue();
  void **place = rs_map_search(&rs_objects.by_handle, handle);
  return place && *place ? place : NULL;
}

rs_object *rs_take_filed_object(uint64_t handle) {
  void **place = handle == RS_KEY(MPI_REQUEST_NULL) ? NULL : place_of(handle);
  if (!place) return NULL;
  rs_object *newest = *place, *oldest = newest->next;
  *place = (void *)((rs_word)newest & -(rs_word)(oldest != newest));
  newest->next = oldest->next;
  rs_objects.filed_sharers -= may_share_handle(oldest);
  return oldest;
}

rs_object *rs_peek_object(uint64_t handle) {
  void **place = place_of(handle);
  return place ? ((rs_object *)*place)->next : NULL;
}
