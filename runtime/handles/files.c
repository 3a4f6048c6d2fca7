/* The names of the files that the program opens with MPI-IO.
 *
 * The counters of calls on a file have the file's record in place of a communicator class. So counting by file adds no
 * work to a call. */
#include <string.h>

#include "handles/handles.h"

static rs_map records;
static uint32_t record_count;

rs_ref rs_file_class(const rs_comm *parent, const char *name) {
  size_t length = strnlen(name, RS_LIMIT_FILE_NAME_BYTES);
  rs_lock();
  if (record_count >= RS_LIMIT_FILES && !rs_map_get(&records, rs_hash(parent->comm_class, name, length))) length = 0;
  void **place = rs_map_place(&records, rs_hash(parent->comm_class, name, length));
  if (!*place) {
    rs_ref ref;
    rs_file_record *record = rs_record(RS_KIND_FILE, sizeof *record + length, &ref);
    record->comm_class = parent->comm_class;
    record->length = length;
    memcpy(record->name, name, length);
    rs_commit();
    record_count++;
    *place = (void *)(rs_word)ref;
  }
  rs_ref ref = (rs_word)*place;
  rs_unlock();
  return ref;
}
