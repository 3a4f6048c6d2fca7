/* Sends and receives that are not the repeat that their site expected. */
#include "messages.h"

/* Counts the call, follows its request if it has one, and has the site expect it after the same call from now on. */
RS_ALWAYS_INLINE rs_entry *count_and_learn(const rs_call *call, unsigned role, bool wildcard,
                                           const rs_envelope *message, rs_arguments given, const MPI_Request *request) {
  rs_item item = rs_item_of(role, wildcard, message, 0);
  rs_entry *previous = call->site->recent[RS_LANE_CALL], *entry = rs_entry_for(call, RS_LANE_CALL, 0, &item);
  /* Each wildcard request must hold its communicator. */
  bool repeatable = item.role == role && !(wildcard && request) && rs_expect(previous, entry, given, &item);
  if (request) {
    rs_object object = rs_describe(call, role == RS_ROLE_SEND ? RS_OBJECT_SEND : RS_OBJECT_RECEIVE, 0, message);
    if (!wildcard && entry->site) object.link = entry;
    if (repeatable) {
      entry->request.head = sizeof object / 8 << 8 | RS_KIND_OBJECT;
      rs_fill_object(&entry->request, &object);
    }
    item.serial = rs_follow(call, *request, object);
  }
  rs_mark_returned(call, false);
  rs_add(call, entry, &item, call->left - call->entered);
  rs_note_time(call, entry);
  return entry;
}

RS_ALWAYS_INLINE rs_entry *learn_start(const rs_call *call, unsigned role, MPI_Comm comm, int peer, int tag,
                                       MPI_Count count, MPI_Datatype type, const MPI_Request *request) {
  rs_arguments given = rs_arguments_of(RS_KEY(comm), RS_KEY(type), peer, count);
  rs_envelope message = rs_envelope_of(call, rs_comm_of(call, RS_KEY(comm), true), peer, tag, count, type);
  return count_and_learn(call, role, message.peer == RS_PEER_ANY, &message, given, request);
}

void rs_learn_send(const rs_call *call, MPI_Comm comm, int peer, int tag, MPI_Count count, MPI_Datatype type,
                   const MPI_Request *request) {
  rs_entry *entry = learn_start(call, RS_ROLE_SEND, comm, peer, tag, count, type, request);
  if (peer != MPI_PROC_NULL) rs_note_tag(call, entry, tag);
}

void rs_learn_post(const rs_call *call, MPI_Comm comm, int peer, int tag, MPI_Count count, MPI_Datatype type,
                   const MPI_Request *request) {
  learn_start(call, RS_ROLE_POST, comm, peer, tag, count, type, request);
}

void rs_learn_receive(const rs_call *call, const MPI_Status *status) {
  const rs_thread_record *now = call->thread->record;
  rs_envelope message = rs_arrival_of(call, rs_comm_of(call, now->handle, true), now->peer, status);
  count_and_learn(call, RS_ROLE_RECEIVE, now->peer == MPI_ANY_SOURCE, &message, rs_receive_arguments(call, status),
                  NULL);
}
