/* Sends, receives and probes that are not the repeat that their thread expected. */
#include "messages/messages.h"

/* Counts the call, follows its request if it has one, and has the thread expect it again. */
RS_ALWAYS_INLINE rs_entry *count_and_learn(const rs_call *call, unsigned role, bool wildcard,
                                           const rs_envelope *message, rs_arguments given, int source,
                                           const MPI_Request *request) {
  rs_item item = rs_item_of(role, wildcard, message, 0);
  rs_entry *entry = rs_entry_for(call, RS_LANE_CALL, 0, &item);
  /* Each wildcard request must hold its communicator. */
  bool repeatable = item.role == role && !(wildcard && request) && rs_expect(call, entry, given, &item);
  if (request) {
    rs_object object = rs_describe(call, role == RS_ROLE_SEND ? RS_OBJECT_SEND : RS_OBJECT_RECEIVE, 0, message);
    if (!wildcard && entry->site) object.link = entry;
    if (repeatable) {
      entry->request.head = sizeof object / 8 << 8 | RS_KIND_OBJECT;
      rs_fill_object(&entry->request, &object);
    }
    item.serial = rs_follow(call, *request, object);
  } else if (repeatable) {
    entry->source = source;
  }
  rs_mark_returned(call, false);
  rs_add(call, entry, &item, call->left - call->entered);
  rs_note_time(call, entry);
  return entry;
}

RS_ALWAYS_INLINE rs_entry *learn_start(const rs_call *call, unsigned role, MPI_Comm comm, int peer, int tag,
                                       MPI_Count count, MPI_Datatype type, const MPI_Request *request) {
  rs_arguments given = {RS_KEY(comm), RS_KEY(type), peer, count};
  rs_envelope message = rs_envelope_of(call, rs_comm_of(call, RS_KEY(comm), true), peer, tag, count, type);
  return count_and_learn(call, role, message.peer == RS_PEER_ANY, &message, given, 0, request);
}

void rs_sent(const rs_call *call, MPI_Comm comm, int peer, int tag, MPI_Count count, MPI_Datatype type,
             const MPI_Request *request) {
  rs_entry *entry = learn_start(call, RS_ROLE_SEND, comm, peer, tag, count, type, request);
  if (peer != MPI_PROC_NULL) rs_note_tag(call, entry, tag);
}

void rs_posted(const rs_call *call, MPI_Comm comm, int peer, int tag, MPI_Count count, MPI_Datatype type,
               const MPI_Request *request) {
  learn_start(call, RS_ROLE_POST, comm, peer, tag, count, type, request);
}

void rs_received(const rs_call *call, MPI_Comm comm, int source, const MPI_Status *status) {
  rs_arguments given = {RS_KEY(comm), .peer = source};
  rs_envelope message = rs_arrival_of(call, rs_comm_of(call, RS_KEY(comm), true), source, status);
  count_and_learn(call, RS_ROLE_RECEIVE, source == MPI_ANY_SOURCE, &message, given, status->MPI_SOURCE, NULL);
}

void rs_probed(const rs_call *call, MPI_Comm handle, int source, const MPI_Status *status, uint64_t matched) {
  rs_arguments given = {RS_KEY(handle), .peer = source};
  rs_comm *comm = rs_comm_of(call, RS_KEY(handle), true);
  if (!status) {
    rs_envelope nothing = {comm, rs_world_rank(comm, source), 0, 0};
    return rs_count_repeatable(call, RS_ROLE_EMPTY_POLL, 0, nothing, 0, given);
  }
  rs_envelope found = rs_arrival_of(call, comm, source, status);
  uint32_t serial = 0;
  /* Followed like a request that is not active, until a matched receive takes it. */
  if (matched && found.peer != RS_PEER_NONE)
    serial = rs_follow(call, (MPI_Request)matched, rs_describe(call, RS_OBJECT_MESSAGE, RS_REQUEST_PERSISTENT, &found));
  found.bytes = 0;
  rs_item item = rs_item_of(RS_ROLE_POST, source == MPI_ANY_SOURCE, &found, serial);
  rs_count(call, &item);
}
