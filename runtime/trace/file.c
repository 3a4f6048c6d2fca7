/* Starting and stopping the trace, and taking full blocks to the host's trace file. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "store/store.h"
#include "trace/trace.h"

/* Times in a trace are rounded to at most this. That saves bytes, and is less than two readings of the clock take. */
#define COARSEST_SECONDS 4e-9

rs_trace_state_record *rs_trace_state;
static char trace_path[PATH_MAX];
static int64_t blocks_left;

void rs_trace_start(bool all_have_probe) {
  if (rs_at_site || !rs_setting_is("RANKSCOPE_TRACE", "1")) return;
  rs_lock();
  rs_trace_state = RS_RECORD(trace_state, RS_KIND_TRACE_STATE, NULL);
  while (rs_process->seconds_per_tick * (2 << rs_trace_state->shift) <= COARSEST_SECONDS) rs_trace_state->shift++;
  rs_commit();
  rs_unlock();
  blocks_left = rs_number_setting("RANKSCOPE_TRACE_LIMIT", INT64_MAX, RS_TRACE_DEFAULT_LIMIT) / RS_TRACE_BLOCK_BYTES;
  rs_format_path(trace_path, "%.*s.trace", (int)(strlen(rs_host_path) - strlen(".host")), rs_host_path);
  if (all_have_probe) rs_trace_compare_clocks();
  rs_set_modes(RS_MODE_TRACE, true);
}

void rs_trace_stop(uint32_t reason) {
  rs_lock();
  if (!rs_trace_state->stop) {
    rs_trace_state->stopped_at = rs_now();
    rs_publish();
    rs_trace_state->stop = reason;
  }
  rs_unlock();
  rs_set_modes(RS_MODE_TRACE, false);
}

rs_trace_block_record *rs_trace_block(const rs_thread *thread) {
  if (rs_trace_state->stop) return NULL;
  rs_ref ref;
  rs_lock();
  rs_trace_block_record *block = rs_record(RS_KIND_TRACE_BLOCK, RS_TRACE_BLOCK_BYTES, &ref);
  block->self = ref;
  block->thread = thread->ref;
  rs_commit();
  rs_unlock();
  __atomic_sub_fetch(&blocks_left, 1, __ATOMIC_RELAXED);
  if (!ref) rs_trace_stop(RS_STOP_SPACE);
  return ref ? block : NULL;
}

/* The file is opened when the first block is full, and again if the program has closed it. */
static int trace_file(void) {
  rs_lock();
  int file = rs_kept_descriptor(RS_KEPT_TRACE_FILE);
  if (file < 0) file = rs_keep_descriptor(RS_KEPT_TRACE_FILE, rs_create_file(trace_path, O_WRONLY));
  rs_unlock();
  return file;
}

static uint32_t checksum_of(const rs_trace_block_record *block) {
  typedef uint32_t vector __attribute__((vector_size(16), aligned(8), may_alias));
  const vector *words = (const void *)block;
  vector sums = {0};
  for (size_t i = 0; i < RS_TRACE_BLOCK_BYTES / sizeof *words; i += 2) sums += words[i] + words[i + 1];
  return sums[0] + sums[1] + sums[2] + sums[3] - block->checksum;
}

static bool write_copy(rs_trace_block_record *block) {
  off_t offset = (off_t)__atomic_fetch_add(&rs_header->trace_blocks, 1, __ATOMIC_RELAXED) * RS_TRACE_BLOCK_BYTES;
  int descriptor = rs_may_grow_to(offset + RS_TRACE_BLOCK_BYTES) ? trace_file() : -1;
  if (descriptor < 0) return false;
  block->checksum = checksum_of(block);
  for (ssize_t done = 0, written; done < RS_TRACE_BLOCK_BYTES; done += written < 0 ? 0 : written) {
    written = pwrite(descriptor, (const char *)block + done, RS_TRACE_BLOCK_BYTES - done, offset + done);
    if (written == 0) errno = EIO;
    if (written <= 0 && errno != EINTR) return false;
  }
  return true;
}

bool rs_trace_spill(rs_trace_block_record *block) {
  if (__atomic_sub_fetch(&blocks_left, 1, __ATOMIC_RELAXED) < 0) rs_trace_stop(RS_STOP_LIMIT);
  if (rs_trace_state->stop) return false;
  int saved = errno, cancelling;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
  bool copied = write_copy(block);
  if (!copied) rs_report_failure(RS_OUTPUT_TRACE, trace_path, rs_process->trace_error = errno, "the trace stops here");
  pthread_setcancelstate(cancelling, NULL);
  errno = saved;
  if (!copied) return rs_trace_stop(RS_STOP_SPACE), false;
  /* One atomic write sets `used` to 0 and advances `ordinal`, which lies next to it. So a kill leaves either the full
   * block or the empty one that follows its copy. */
  uint64_t __attribute__((may_alias)) *used_and_ordinal = (void *)&block->used;
  __atomic_store_n(used_and_ordinal, (uint64_t)(block->ordinal + 1) << 32, __ATOMIC_RELEASE);
  return true;
}
