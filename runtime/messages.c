/* Sends and receives that are not the repeat that their site expected. */
#include <string.h>

#include "messages.h"

/* Counts the call, follows its request if it has one, and has the site expect it after the same call from now on. */
RS_ALWAYS_INLINE rs_entry *count_and_learn(const rs_call *call, unsigned role, bool wildcard, const rs_envelope *message,
                                           rs_arguments given, const MPI_Request *request) {
  rs_item item = rs_item_of(role, wildcard, message, 0);
  rs_entry *previous = call->site->recent[RS_LANE_CALL], *entry = rs_entry_for(call, RS_LANE_CALL, 0, &item);
  /* Folded and discarded entries have no site, and each wildcard request must hold its communicator. */
  bool repeatable = entry->size == item.bytes && item.role == role && entry->site && !(wildcard && request);
  if (repeatable) {
    if (previous->site) previous->successor = entry;
    entry->arguments = given;
    entry->comm_id = item.comm;
  }
  if (request) {
    rs_object object = rs_describe(call, role == RS_ROLE_SEND ? RS_OBJECT_SEND : RS_OBJECT_RECEIVE, 0, message);
    if (!wildcard && entry->site) object.link = entry;
    if (repeatable) memcpy(entry->request, &object, sizeof entry->request);
    item.serial = rs_follow(call, *request, object);
  }
  rs_mark_returned(call, false);
  rs_add(call, entry, &item, call->left - call->entered);
  rs_note_time(call, entry);
  return entry;
}

RS_ALWAYS_INLINE rs_entry *learn_start(const rs_call *call, unsigned role, MPI_Comm comm, int peer, int tag,
                                       MPI_Count count, MPI_Datatype type, const MPI_Request *request) {
  rs_arguments given = count == (int)count ? rs_arguments_of(comm, RS_KEY(type), peer, count) : (rs_arguments){0};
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

void rs_learn_receive(const rs_call *call, MPI_Comm comm, int source, const MPI_Status *status) {
  rs_envelope message = rs_arrival_of(call, rs_comm_of(call, RS_KEY(comm), true), source, status);
  rs_arguments given = rs_arguments_of(comm, message.bytes, source, status->MPI_SOURCE);
  count_and_learn(call, RS_ROLE_RECEIVE, source == MPI_ANY_SOURCE, &message, given, NULL);
}
