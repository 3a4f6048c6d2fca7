/* What happens to requests less often: unusual completions, errors, cancelling, freeing, persistent starts and matched
 * receives. */
#include "messages/requests.h"

#ifdef OPEN_MPI
#define EXCHANGE_HAS_STATUS true
#else
#define EXCHANGE_HAS_STATUS false
#endif

bool rs_grow_batch(rs_thread *thread, int count) {
  enum { MOST_IN_ONE_RECORD = 1 << 23 };
  if (count > MOST_IN_ONE_RECORD) return false;
  int capacity = thread->capacity ? thread->capacity : 8;
  while (capacity < count) capacity *= 2;
  size_t each = sizeof(rs_object *) + sizeof(rs_counter_record *) + sizeof(MPI_Status);
  rs_object **objects = rs_try_allocate(capacity * each);
  if (!objects) return false;

  rs_ref ref;
  rs_lock();
  rs_request_list_record *record =
      rs_record(RS_KIND_REQUEST_LIST, sizeof *record + capacity * sizeof(MPI_Request), &ref);
  if (record) record->capacity = capacity;
  rs_commit();
  rs_unlock();
  if (!record) return false;

  rs_release(thread->objects, thread->capacity * each);
  thread->objects = objects;
  thread->completions = (rs_counter_record **)(objects + capacity);
  thread->statuses = (MPI_Status *)(thread->completions + capacity);
  thread->handles = (MPI_Request *)record->values;
  thread->record->request_list = ref;
  thread->capacity = capacity;
  return true;
}

static unsigned start_flags(const rs_object *send) {
  return send->flags & RS_REQUEST_SYNCHRONOUS ? RS_COUNTER_SYNCHRONOUS : 0;
}

static bool was_cancelled(const rs_object *object, const MPI_Status *status) {
  int cancelled = 0;
  if (object->flags & RS_REQUEST_CANCELLING || (rs_objects.cancels_claimed && object->kind == RS_OBJECT_RECEIVE))
    RS_PMPI(Test_cancelled)(status, &cancelled);
  return cancelled;
}

/* Marks a received message whose `bytes` are only those of the receive buffer. The reader takes them from the sender.
 */
static rs_item without_size(rs_item message) {
  bool unknown_source = message.key.peer == RS_PEER_ANY || message.key.peer == RS_PEER_NONE;
  rs_flag(RS_FLAG_UNSIZED_RECEIVE | (unknown_source ? RS_FLAG_UNKNOWN_SOURCE : 0));
  if (unknown_source) message.key.peer = RS_PEER_OVERFLOW;
  message.key.flags |= RS_COUNTER_UNSIZED;
  return message;
}

/* The message that a receive has taken. `status` is NULL if the program will never see one. */
static rs_item arrival_of(const rs_call *call, const rs_object *object, const MPI_Status *status, bool truncated) {
  rs_item item = rs_item_for(call, RS_ROLE_RECEIVED_MESSAGE, object);
  /* Both sides of a partitioned message have the same size. */
  if (object->flags & RS_REQUEST_PARTITIONED) return item;
  /* MPICH leaves the status of an Isendrecv empty, or as the request's last user left it. */
  if (object->flags & RS_REQUEST_EXCHANGE && !EXCHANGE_HAS_STATUS) status = NULL;
  if (object->peer == RS_PEER_ANY) item.key.flags = RS_COUNTER_WILDCARD;
  if (!status) return without_size(item);
  if (object->peer == RS_PEER_ANY) item.key.peer = rs_world_rank(object->link, status->MPI_SOURCE);
  item.tag = status->MPI_TAG;
  if (truncated) return without_size(item);
  item.bytes = rs_arrived(call, status);
  return item;
}

static bool has_class(int code, int wanted) {
  int class = MPI_ERR_OTHER;
  RS_PMPI(Error_class)(code, &class);
  return class == wanted;
}

rs_counter_record *rs_count_other_completion(const rs_call *call, const rs_object *object, const MPI_Status *status,
                                             rs_ticks ticks) {
  /* A request without a path was posted while recording was paused. */
  if (!(object->flags & RS_REQUEST_ACTIVE) || !object->path) return NULL;
  rs_item item = rs_item_for(call, RS_ROLE_COMPLETED_OTHER, object);
  if (was_cancelled(object, status)) {
    rs_counter_key sent = item.key;
    sent.via = 0;
    sent.flags = start_flags(object);
    sent.role = object->flags & RS_REQUEST_PERSISTENT ? RS_ROLE_SENT_MESSAGE : RS_ROLE_SEND;
    if (object->kind == RS_OBJECT_SEND) rs_uncount_send(call->thread, sent, object->bytes);
    item.key.flags = RS_COUNTER_FAILED;
    item.key.peer = RS_PEER_NONE;
    item.bytes = 0;
  } else if (object->kind == RS_OBJECT_SEND) {
    item.key.role = RS_ROLE_COMPLETED_SEND;
  } else if (object->kind == RS_OBJECT_RECEIVE) {
    item = arrival_of(call, object, status, false);
  } else if (object->kind == RS_OBJECT_FILE_READ) {
    item.key.role = RS_ROLE_TRANSFER_PART;
    item.key.flags = RS_COUNTER_INWARD;
    item.bytes = rs_arrived(call, status);
  }
  bool has_peer = item.key.role == RS_ROLE_COMPLETED_SEND || item.key.role == RS_ROLE_RECEIVED_MESSAGE;
  rs_counter_record *counter = rs_add(call, item, has_peer ? ticks : 0)->record;
  return has_peer ? counter : NULL;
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
  if (status) rs_count_other_completion(call, object, status, share);
  rs_lock_objects(call->modes);
  rs_deactivate(object);
  rs_unlock_objects(call->modes);
}

/* A receive whose buffer was too small fails, but it has taken its message. */
static void finish_failed(const rs_call *call, rs_object *object, int code, const MPI_Status *status) {
  if (object && object->kind == RS_OBJECT_RECEIVE && object->flags & RS_REQUEST_ACTIVE &&
      has_class(code, MPI_ERR_TRUNCATE))
    rs_add(call, arrival_of(call, object, status, true), 0);
  finish(call, object, NULL, 0);
}

void rs_batch_failed(const rs_call *call, const rs_batch *batch, int code, const MPI_Status *statuses, bool single,
                     const int *done, const int *indices) {
  rs_count_failure(call);
  if (!(call->modes & RS_MODE_LOCKS))
    for (int i = 0; i < batch->count; i++) batch->objects[i] = rs_take_object(RS_KEY(batch->before[i]));

  int described = single                                ? has_class(code, MPI_ERR_TRUNCATE)
                  : !has_class(code, MPI_ERR_IN_STATUS) ? 0
                  : done                                ? *done
                                                        : batch->count;
  for (int k = 0; k < described && k < batch->count; k++) {
    int error = single ? code : statuses[k].MPI_ERROR, i = indices ? indices[k] : k;
    if (i < 0 || i >= batch->count || error == MPI_ERR_PENDING) continue;
    if (error == MPI_SUCCESS) finish(call, batch->objects[i], &statuses[k], 0);
    else finish_failed(call, batch->objects[i], error, &statuses[k]);
  }
  for (int i = 0; i < batch->count; i++) rs_settle(call, batch->objects[i], batch->after[i] == MPI_REQUEST_NULL);
}

bool rs_receive_failed(const rs_call *call, int code) {
  rs_count_failure(call);
  return has_class(code, MPI_ERR_TRUNCATE);
}

void rs_count_truncated(const rs_call *call, rs_envelope out, rs_envelope posted, const MPI_Status *status) {
  if (out.peer != RS_PEER_NONE) rs_count_part(call, rs_item_of(RS_ROLE_SENT_MESSAGE, 0, out, 0), 0);
  unsigned flags = posted.peer == RS_PEER_ANY ? RS_COUNTER_WILDCARD : 0;
  if (flags) posted.peer = rs_world_rank(posted.comm, status->MPI_SOURCE);
  posted.tag = status->MPI_TAG;
  if (posted.peer != RS_PEER_NONE)
    rs_count_part(call, without_size(rs_item_of(RS_ROLE_RECEIVED_MESSAGE, flags, posted, 0)), 0);
}

void rs_matched_truncated(const rs_call *call, const rs_object *message) {
  if (message) rs_count_part(call, rs_item_for(call, RS_ROLE_RECEIVED_MESSAGE, message), 0);
}

void rs_peeked(const rs_call *call, MPI_Request request, const MPI_Status *status) {
  rs_count_plain(call);
  rs_object *object = look_up(call, request);
  /* A send is left to the call that frees it, since its handle may be shared. A receive may never see a Wait. */
  if (object && object->kind != RS_OBJECT_SEND && object->kind != RS_OBJECT_OTHER_REQUEST)
    finish(call, object, status, call->left - call->entered);
}

static void count_start(const rs_call *call, const rs_object *object, rs_ticks share) {
  rs_item item = rs_item_for(call, RS_ROLE_SENT_MESSAGE, object);
  if (object->kind == RS_OBJECT_SEND) {
    item.key.flags = start_flags(object);
    rs_count_part(call, item, share);
  } else if (object->kind == RS_OBJECT_COLLECTIVE) {
    item.key.role = RS_ROLE_TRANSFER_PART;
    item.key.flags = object->flags & RS_REQUEST_INWARD ? RS_COUNTER_INWARD : 0;
    item.other = object->other_bytes;
    rs_count_part(call, item, share);
  } else if (object->kind == RS_OBJECT_RECEIVE && call->modes & RS_MODE_TRACE) {
    rs_trace_post(call->thread, item);
  }
}

void rs_started(const rs_call *call, int count, const MPI_Request *before, const MPI_Request *after) {
  rs_count_plain(call);
  for (int i = 0; i < count; i++) {
    rs_lock_objects(call->modes);
    rs_object *object = rs_peek_object(RS_KEY(before[i]));
    if (object && after[i] != before[i]) {
      rs_take_object(RS_KEY(before[i]))->handle = RS_KEY(after[i]);
      rs_file_object(object);
    }
    if (object) {
      rs_deactivate(object);
      object->path = call->path;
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
  rs_count_plain(call);
  if (!object || object->kind != RS_OBJECT_RECEIVE ||
      (object->flags & (RS_REQUEST_ACTIVE | RS_REQUEST_CANCELLING)) != RS_REQUEST_ACTIVE)
    return;
  /* The receive goes on unseen. It counts now, but not in the trace, since its message may not have been sent yet. */
  rs_call untraced = *call;
  untraced.modes &= ~RS_MODE_TRACE;
  rs_add(&untraced, arrival_of(call, object, NULL, false), 0);
}

/* Counts a call that takes the message of a matched probe. */
static void count_matched(const rs_call *call, unsigned role, const rs_object *message, uint64_t bytes) {
  rs_item item = rs_item_for(call, role, message);
  item.key.via = 0;
  item.bytes = bytes;
  rs_count(call, item);
}

void rs_received_matched(const rs_call *call, const rs_object *message, const MPI_Status *status) {
  message ? count_matched(call, RS_ROLE_RECEIVE, message, rs_arrived(call, status)) : rs_count_plain(call);
}

void rs_matched_posted(const rs_call *call, const rs_object *message, MPI_Request request) {
  if (!message) {
    rs_follow(call, request, RS_OBJECT_OTHER_REQUEST, 0, RS_NO_MESSAGE, 0);
    return rs_count_plain(call);
  }
  /* The request keeps the serial of the message, by which the trace ties it to the matched probe. */
  rs_comm comm = {.id = message->communicator, .comm_class = message->comm_class};
  rs_follow(call, request, RS_OBJECT_RECEIVE, 0, (rs_envelope){&comm, message->peer, message->tag, message->bytes}, 0);
  rs_object *receive = look_up(call, request);
  if (receive) receive->serial = message->serial;
  count_matched(call, RS_ROLE_POST, message, message->bytes);
}
