/* What happens to requests: completions, errors, cancelling, freeing, persistent starts and matched receives. */
#include "messages/completions.h"

#ifdef OPEN_MPI
#define EXCHANGE_HAS_STATUS true
#else
#define EXCHANGE_HAS_STATUS false
#endif

bool rs_make_room(rs_thread *thread, int count) {
  enum { MOST_IN_ONE_RECORD = 1 << 23 };
  if (count > MOST_IN_ONE_RECORD) return false;
  int room = thread->room ? thread->room : 8;
  while (room < count) room *= 2;
  size_t each = sizeof(rs_object *) + sizeof(rs_counter_record *) + sizeof(MPI_Status);
  rs_object **objects = rs_try_allocate(room * each);
  if (!objects) return false;

  rs_ref ref;
  rs_lock();
  rs_request_list_record *record = rs_record(RS_KIND_REQUEST_LIST, sizeof *record + room * sizeof(MPI_Request), &ref);
  if (record) record->capacity = room;
  rs_commit();
  rs_unlock();
  if (!record) return false;

  rs_release(thread->objects, thread->room * each);
  thread->objects = objects;
  thread->completions = (rs_counter_record **)(objects + room);
  thread->statuses = (MPI_Status *)(thread->completions + room);
  thread->handles = (MPI_Request *)record->values;
  thread->record->request_list = ref;
  thread->room = room;
  return true;
}

static rs_item item_for(unsigned role, const rs_object *object) {
  return (rs_item){role, 0,           object->peer,         object->comm_class, object->bytes,
                   0,    object->tag, object->communicator, object->serial};
}

static bool was_cancelled(const rs_object *object, const MPI_Status *status) {
  int cancelled = 0;
  if (object->flags & RS_REQUEST_CANCELLING || (rs_objects.cancels_claimed && object->kind == RS_OBJECT_RECEIVE))
    RS_PMPI(Test_cancelled)(status, &cancelled);
  return cancelled;
}

RS_ALWAYS_INLINE rs_item arrival_of(const rs_call *call, const rs_object *object, const MPI_Status *status) {
  rs_item item = item_for(RS_ROLE_RECEIVED_MESSAGE, object);
  uint64_t arrived = rs_arrived(call, status);
  /* Both sides of a partitioned message have the same size. MPICH leaves the status of an Isendrecv empty, or as the
   * request's last user left it, so there the posted size has to do. */
  bool described =
      !(object->flags & RS_REQUEST_PARTITIONED) && (!(object->flags & RS_REQUEST_EXCHANGE) || EXCHANGE_HAS_STATUS);
  if (described) item.bytes = arrived, item.tag = status->MPI_TAG;
  if (object->peer == RS_PEER_ANY) {
    item.flags = RS_COUNTER_WILDCARD;
    item.peer = described ? rs_world_rank(object->link, status->MPI_SOURCE) : RS_PEER_OVERFLOW;
  }
  if (!described && object->flags & RS_REQUEST_EXCHANGE) rs_flag(RS_FLAG_POSTED_EXCHANGE);
  return item;
}

/* Counts a completed request. Gives its cell if it has a peer, and so a share in the call's time. */
static rs_counter_record *count_completion(const rs_call *call, const rs_object *object, const MPI_Status *status) {
  /* Without a path, it was posted while recording was paused. */
  if (!(object->flags & RS_REQUEST_ACTIVE) || !object->path) return NULL;
  rs_item item = item_for(RS_ROLE_COMPLETED_OTHER, object);
  if (rs_unlikely(was_cancelled(object, status))) {
    if (object->kind == RS_OBJECT_SEND) rs_uncount_send(call->thread, object->link, object->bytes);
    item.flags = RS_COUNTER_FAILED;
    item.peer = RS_PEER_NONE;
    item.bytes = 0;
  } else if (object->kind == RS_OBJECT_SEND) {
    item.role = RS_ROLE_COMPLETED_SEND;
  } else if (object->kind == RS_OBJECT_RECEIVE) {
    item = arrival_of(call, object, status);
  } else if (object->kind == RS_OBJECT_FILE_READ) {
    item.role = RS_ROLE_TRANSFER_PART;
    item.flags = RS_COUNTER_INWARD;
    item.bytes = rs_arrived(call, status);
  }
  rs_entry *entry =
      rs_tally(call, object->kind == RS_OBJECT_SEND ? RS_LANE_SENT : RS_LANE_RECEIVED, object->path, &item, 0);
  if (item.role != RS_ROLE_COMPLETED_SEND && item.role != RS_ROLE_RECEIVED_MESSAGE) return NULL;
  if (object->flags == RS_REQUEST_ACTIVE && object->link != &rs_no_entry)
    __atomic_store_n(&((rs_entry *)object->link)->completion, entry, __ATOMIC_RELEASE);
  return entry->counter;
}

static void return_claimed(const rs_batch *batch, int done, const int *indices) {
  rs_lock_objects(RS_MODE_LOCKS);
  for (int k = 0; k < done; k++) {
    rs_object *object = batch->objects[indices ? indices[k] : k];
    if (object) rs_deactivate(object);
  }
  for (int i = 0; i < batch->count; i++)
    if (batch->objects[i])
      batch->after[i] == MPI_REQUEST_NULL ? rs_discard_object(batch->objects[i]) : rs_file_object(batch->objects[i]);
  rs_unlock_objects(RS_MODE_LOCKS);
}

void rs_complete_rest(const rs_call *call, const rs_batch *batch, int done, const int *indices,
                      const MPI_Status *statuses, int repeats) {
  bool claimed = call->modes & RS_MODE_LOCKS;
  int peers = repeats;
  for (int k = repeats; k < done; k++) {
    int i = indices ? indices[k] : k;
    uint64_t handle = RS_KEY(batch->before[i]);
    bool freed = batch->after[i] == MPI_REQUEST_NULL;
    rs_object *object = claimed ? batch->objects[i] : freed ? rs_take_object(handle) : rs_peek_object(handle);
    if (!object) continue;
    rs_entry *entry = rs_repeated_completion(call, object, &statuses[k]);
    if (entry) entry->counter->count++;
    if (entry && call->modes & RS_MODE_TRACE) rs_trace_completion(call, entry, object, &statuses[k]);
    rs_counter_record *cell = entry ? entry->counter : count_completion(call, object, &statuses[k]);
    if (cell) batch->cells[peers++] = cell;
    if (!claimed) freed ? rs_discard_object(object) : rs_deactivate(object);
  }
  /* Requests without a peer take no share, so the repeats may have been given too little. */
  rs_ticks ticks = call->left - call->entered, share = peers > 1 ? ticks / peers : ticks;
  rs_ticks given = repeats ? ticks / done : 0;
  for (int k = 0; k < peers; k++) batch->cells[k]->ticks += k < repeats ? share - given : share;
  if (peers > 1) batch->cells[0]->ticks += ticks - peers * share;
  if (claimed) return_claimed(batch, done, indices);
}

void rs_completed(const rs_call *call, const rs_batch *batch, int done, const int *indices, const MPI_Status *statuses,
                  bool empty_poll) {
  /* Rounded up to its size class, so that a steady pattern stays in one cell. */
  uint64_t pending = empty_poll ? 0 : rs_pending_bytes(call, batch);
  rs_item item = {empty_poll ? RS_ROLE_EMPTY_POLL : RS_ROLE_CALL, .peer = RS_PEER_NONE,
                  .bytes = pending <= 1 ? pending : 2ull << (63 - __builtin_clzll(pending - 1))};
  rs_expect(call, rs_count(call, &item), (rs_arguments){0}, &item);
  rs_complete(call, batch, done, indices, statuses);
}

rs_object *rs_claim(const rs_call *call, uint64_t handle) {
  rs_lock_objects(call->modes);
  rs_object *object = rs_take_object(handle);
  rs_unlock_objects(call->modes);
  return object;
}

void rs_settle(const rs_call *call, rs_object *object, bool freed) {
  if (!object) return;
  rs_lock_objects(call->modes);
  freed ? rs_discard_object(object) : rs_file_object(object);
  rs_unlock_objects(call->modes);
}

static rs_object *look_up(const rs_call *call, MPI_Request request) {
  rs_lock_objects(call->modes);
  rs_object *object = rs_peek_object(RS_KEY(request));
  rs_unlock_objects(call->modes);
  return object;
}

/* Counts the completion of a request that stays in the program's hands for now. */
static void finish(const rs_call *call, rs_object *object, const MPI_Status *status, rs_ticks share) {
  if (!object) return;
  rs_counter_record *cell = status ? count_completion(call, object, status) : NULL;
  if (cell) cell->ticks += share;
  rs_lock_objects(call->modes);
  rs_deactivate(object);
  rs_unlock_objects(call->modes);
}

void rs_batch_failed(const rs_call *call, const rs_batch *batch, int code, const MPI_Status *statuses, const int *done,
                     const int *indices) {
  rs_count_failure(call);
  if (!(call->modes & RS_MODE_LOCKS))
    for (int i = 0; i < batch->count; i++) batch->objects[i] = rs_take_object(RS_KEY(batch->before[i]));

  int class = MPI_ERR_OTHER;
  if (statuses) RS_PMPI(Error_class)(code, &class);
  int described = class != MPI_ERR_IN_STATUS ? 0 : done ? *done : batch->count;
  for (int k = 0; k < described && k < batch->count; k++) {
    int error = statuses[k].MPI_ERROR;
    if (error != MPI_ERR_PENDING)
      finish(call, batch->objects[indices ? indices[k] : k], error == MPI_SUCCESS ? &statuses[k] : NULL, 0);
  }
  for (int i = 0; i < batch->count; i++) rs_settle(call, batch->objects[i], batch->after[i] == MPI_REQUEST_NULL);
}

void rs_peeked(const rs_call *call, MPI_Request request, const MPI_Status *status) {
  rs_count_call(call, &rs_no_comm, RS_PEER_NONE, false);
  rs_object *object = look_up(call, request);
  /* A send is left to the call that frees it, since its handle may be shared. A receive may never see a Wait. */
  if (object && object->kind != RS_OBJECT_SEND && object->kind != RS_OBJECT_OTHER_REQUEST)
    finish(call, object, status, call->left - call->entered);
}

static void count_start(const rs_call *call, rs_object *object, rs_ticks share) {
  rs_item item = item_for(RS_ROLE_SENT_MESSAGE, object);
  if (object->kind == RS_OBJECT_SEND) {
    object->link = rs_tally(call, RS_LANE_SENT, 0, &item, share);
    rs_note_tag(call, object->link, object->tag);
  } else if (object->kind == RS_OBJECT_COLLECTIVE) {
    item.role = RS_ROLE_TRANSFER_PART;
    item.flags = object->flags & RS_REQUEST_INWARD ? RS_COUNTER_INWARD : 0;
    item.other = object->other_bytes;
    rs_tally(call, RS_LANE_RECEIVED, 0, &item, share);
  } else if (object->kind == RS_OBJECT_RECEIVE && call->modes & RS_MODE_TRACE) {
    rs_trace_post(call->thread, object);
  }
}

void rs_started(const rs_call *call, int count, const MPI_Request *before, const MPI_Request *after) {
  rs_count_call(call, &rs_no_comm, RS_PEER_NONE, false);
  for (int i = 0; i < count; i++) {
    rs_lock_objects(call->modes);
    rs_object *object = rs_peek_object(RS_KEY(before[i]));
    if (object && after[i] != before[i]) {
      rs_take_object(RS_KEY(before[i]))->handle = RS_KEY(after[i]);
      rs_file_object(object);
    }
    if (object) {
      rs_deactivate(object);
      object->path = call->site->path;
      object->serial = ++rs_objects.serial;
      object->flags |= RS_REQUEST_ACTIVE;
      rs_objects.pending_bytes += object->bytes;
    }
    rs_unlock_objects(call->modes);
    if (object) count_start(call, object, (call->left - call->entered) / count);
  }
}

void rs_cancelling(const rs_call *call, MPI_Request request) {
  rs_lock_objects(call->modes);
  rs_object *object = rs_peek_object(RS_KEY(request));
  if (object) object->flags |= RS_REQUEST_CANCELLING;
  else __atomic_store_n(&rs_objects.cancels_claimed, true, __ATOMIC_RELEASE);
  rs_unlock_objects(call->modes);
}

void rs_request_freed(const rs_call *call, const rs_object *object) {
  rs_count_call(call, &rs_no_comm, RS_PEER_NONE, false);
  if (object && object->kind == RS_OBJECT_RECEIVE &&
      (object->flags & (RS_REQUEST_ACTIVE | RS_REQUEST_CANCELLING)) == RS_REQUEST_ACTIVE)
    rs_flag(RS_FLAG_FREED_RECEIVE);
}

void rs_received_matched(const rs_call *call, const rs_object *message, const MPI_Status *status) {
  if (!message) return rs_count_call(call, &rs_no_comm, RS_PEER_NONE, false);
  rs_item item = item_for(RS_ROLE_RECEIVE, message);
  item.bytes = rs_arrived(call, status);
  rs_count(call, &item);
}

void rs_matched_posted(const rs_call *call, const rs_object *message, MPI_Request request) {
  if (!message) {
    rs_follow_other(call, request, RS_OBJECT_OTHER_REQUEST, 0, (rs_envelope){&rs_no_comm, RS_PEER_NONE, 0, 0}, 0);
    return rs_count_call(call, &rs_no_comm, RS_PEER_NONE, false);
  }
  rs_object receive = *message;
  receive.kind = RS_OBJECT_RECEIVE;
  receive.flags = RS_REQUEST_ACTIVE;
  receive.path = receive.made_at = call->site->path;
  rs_follow(call, request, receive);
  rs_item item = item_for(RS_ROLE_POST, &receive);
  rs_count(call, &item);
}
