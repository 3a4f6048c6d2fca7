/* Starting and stopping the trace, and taking full blocks to the host's trace file. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "trace/trace.h"

/* Coarser times are shorter to store, and two readings of the clock take longer than this. */
#define COARSEST_SECONDS 4e-9
/* A program may close descriptors that it does not own, and reuse their numbers. Ours is known by its position, which
 * pwrite leaves alone: fstat would make a network file system write everything out. */
#define OWN_POSITION 0x7a5c3e19

rs_trace_state_record *rs_trace_state;
static int file = -1;
static int64_t blocks_left;

static uint64_t byte_limit(void) {
  const char *text = getenv("RANKSCOPE_TRACE_LIMIT");
  char *end = NULL;
  uint64_t bytes = text ? strtoull(text, &end, 10) : 0;
  return text && end != text && !*end ? bytes : RS_TRACE_DEFAULT_LIMIT;
}

void rs_trace_start(void) {
  if (!rs_setting_is("RANKSCOPE_TRACE", "1")) return;
  rs_lock();
  rs_trace_state = RS_RECORD(trace_state, RS_KIND_TRACE_STATE, NULL);
  while (rs_process->seconds_per_tick * (2 << rs_trace_state->shift) <= COARSEST_SECONDS) rs_trace_state->shift++;
  rs_commit();
  rs_unlock();
  blocks_left = byte_limit() / RS_TRACE_BLOCK_BYTES;
  rs_trace_compare_clocks();
  rs_set_modes(RS_MODE_TRACE, true);
}

void rs_trace_finish(void) {
  if (rs_trace_state) rs_trace_compare_clocks();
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

static int open_file(void) {
  rs_lock();
  if (file < 0 || lseek(file, 0, SEEK_CUR) != OWN_POSITION) {
    char path[PATH_MAX + sizeof ".trace"];
    const char *host_path = rs_store_path();
    snprintf(path, sizeof path, "%.*s.trace", (int)(strlen(host_path) - strlen(".host")), host_path);
    file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (file >= 0) lseek(file, OWN_POSITION, SEEK_SET);
  }
  int opened = file;
  rs_unlock();
  return opened;
}

static uint32_t checksum_of(const rs_trace_block_record *block) {
  typedef uint32_t lanes __attribute__((vector_size(16), aligned(8), may_alias));
  const lanes *words = (const void *)block;
  lanes sums = {0};
  for (size_t i = 0; i < RS_TRACE_BLOCK_BYTES / sizeof *words; i += 2) sums += words[i] + words[i + 1];
  return sums[0] + sums[1] + sums[2] + sums[3] - block->checksum;
}

static bool write_copy(rs_trace_block_record *block) {
  off_t offset = (off_t)__atomic_fetch_add(&rs_header->trace_blocks, 1, __ATOMIC_RELAXED) * RS_TRACE_BLOCK_BYTES;
  struct rlimit most;
  /* Passing this limit would bring SIGXFSZ. */
  if (!getrlimit(RLIMIT_FSIZE, &most) && (rlim_t)offset + RS_TRACE_BLOCK_BYTES > most.rlim_cur) return false;
  int descriptor = open_file();
  block->checksum = checksum_of(block);
  for (ssize_t done = 0, written; done < RS_TRACE_BLOCK_BYTES; done += written < 0 ? 0 : written) {
    written = pwrite(descriptor, (const char *)block + done, RS_TRACE_BLOCK_BYTES - done, offset + done);
    if (written == 0 || (written < 0 && errno != EINTR)) return false;
  }
  return true;
}

bool rs_trace_spill(rs_trace_block_record *block) {
  if (__atomic_sub_fetch(&blocks_left, 1, __ATOMIC_RELAXED) < 0) rs_trace_stop(RS_STOP_LIMIT);
  if (rs_trace_state->stop) return false;
  int saved = errno, cancelling;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
  bool copied = write_copy(block);
  pthread_setcancelstate(cancelling, NULL);
  errno = saved;
  if (!copied) return rs_trace_stop(RS_STOP_SPACE), false;
  /* One store, so that a kill leaves either the full block or the empty one that follows its copy. */
  uint64_t __attribute__((may_alias)) *used_and_ordinal = (void *)&block->used;
  __atomic_store_n(used_and_ordinal, (uint64_t)(block->ordinal + 1) << 32, __ATOMIC_RELEASE);
  return true;
}
