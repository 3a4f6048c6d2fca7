/* The counters are the file: records live in a shared mapping, so they outlast the process however it ends.
 *
 * Where the run folder cannot safely be mapped, the file is a nameless one in memory, which staging.c copies out. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "store/store.h"

char rs_host_path[PATH_MAX];

static struct stat identity;
static rs_chunk_record *chunk;
static uint64_t chunk_offset, mapped_bytes;
static uint32_t chunk_end;
static rs_ref process_ref;

static int open_again(void) {
  struct stat found;
  int file = rs_header->staged ? rs_ask_for_staged_file() : open(rs_host_path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
  if (file < 0) return -1;
  if (!fstat(file, &found) && found.st_dev == identity.st_dev && found.st_ino == identity.st_ino)
    return rs_keep_descriptor(RS_KEPT_HOST_FILE, file);
  close(file);
  return errno = ENOENT, -1;
}

int rs_store_file(void) {
  rs_lock();
  int file = rs_kept_descriptor(RS_KEPT_HOST_FILE);
  if (file < 0) file = open_again();
  rs_unlock();
  return file;
}

/* Reserves the space first, so that a full disk is an error here and not a SIGBUS later. */
static void *map_range(int file, uint64_t offset, size_t bytes) {
  if (file < 0 || !rs_may_grow_to(offset + bytes)) return NULL;
  /* Refs reach 32 GiB. */
  if (offset + bytes > 8ull << 32) return errno = EOVERFLOW, NULL;
  while ((errno = posix_fallocate(file, offset, bytes)) == EINTR) continue;
  void *memory = errno ? MAP_FAILED : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
  return memory == MAP_FAILED ? NULL : memory;
}

static bool add_chunk(size_t record_bytes) {
  size_t page = rs_header->header_bytes, bytes = mapped_bytes / RS_FILE_CHUNK_DIVISOR;
  if (bytes > RS_FILE_MOST_CHUNK_BYTES) bytes = RS_FILE_MOST_CHUNK_BYTES;
  if (bytes < record_bytes + 2 * RS_CACHE_LINE) bytes = record_bytes + 2 * RS_CACHE_LINE;
  bytes = (bytes + page - 1) / page * page;
  uint64_t offset = page + __atomic_fetch_add(&rs_header->chunk_bytes, bytes, __ATOMIC_RELAXED);
  rs_chunk_record *added = map_range(rs_store_file(), offset, bytes);
  if (!added) return false;
  if (!process_ref) process_ref = (offset + sizeof *added) / 8;
  *added = (rs_chunk_record){0, process_ref, bytes, sizeof *added, rs_process ? rs_process->chunks : 0};
  rs_publish();
  added->magic = RS_FILE_CHUNK_MAGIC;
  if (rs_process) rs_process->chunks++;
  chunk = added;
  chunk_offset = offset;
  chunk_end = sizeof *added;
  mapped_bytes += bytes;
  __atomic_add_fetch(&rs_held_bytes, bytes, __ATOMIC_RELAXED);
  return true;
}

static void *append(unsigned kind, size_t bytes, rs_ref *ref) {
  uint32_t *head = (uint32_t *)((char *)chunk + chunk_end);
  *head = bytes / 8 << 8 | kind;
  if (ref) *ref = (chunk_offset + chunk_end) / 8;
  chunk_end += bytes;
  return head;
}

void *rs_record(unsigned kind, size_t bytes, rs_ref *ref) {
  static pthread_t last_writer;
  int saved = errno;
  bytes = (bytes + 7) & ~(size_t)7;
  if (!(rs_modes & RS_MODE_FULL) && chunk_end + bytes + RS_CACHE_LINE > chunk->bytes && !add_chunk(bytes))
    rs_stop_recording(rs_host_path, rs_header->staged && errno == ENOSPC ? ENOMEM : errno);
  errno = saved;
  if (rs_modes & RS_MODE_FULL) {
    if (ref) *ref = 0;
    return bytes <= 32 << 10 ? rs_allocate(bytes) : rs_try_allocate(bytes);
  }
  bool starts_line = kind == RS_KIND_THREAD || (last_writer && last_writer != pthread_self());
  if (starts_line && chunk_end % RS_CACHE_LINE)
    append(RS_KIND_PADDING, RS_CACHE_LINE - chunk_end % RS_CACHE_LINE, NULL);
  last_writer = pthread_self();
  return append(kind, bytes, ref);
}

void rs_commit(void) { __atomic_store_n(&chunk->used, chunk_end, __ATOMIC_RELEASE); }

void rs_add_text(uint32_t topic, const void *bytes, size_t length) {
  rs_lock();
  rs_text_record *record = rs_record(RS_KIND_TEXT, sizeof *record + length, NULL);
  if (record) {
    record->topic = topic;
    record->length = length;
    memcpy(record->bytes, bytes, length);
    rs_commit();
  }
  rs_unlock();
}

/* ---- Opening ---- */

/* Network file systems lose or mix up stores to a shared mapping, and on copy-on-write ones a store can fail. */
static bool can_be_mapped(const char *folder) {
  /* The headers of older kernels lack some of these. */
  enum { EXT4 = 0xef53, XFS = 0x58465342, TMPFS = 0x01021994, OVERLAYFS = 0x794c7630 };
  struct statfs facts;
  if (rs_setting_is("RANKSCOPE_STAGE", "always") || statfs(folder, &facts)) return false;
  return rs_setting_is("RANKSCOPE_STAGE", "never") || facts.f_type == EXT4 || facts.f_type == XFS ||
         facts.f_type == TMPFS || facts.f_type == OVERLAYFS;
}

static bool adopt(int file) {
  size_t page = sysconf(_SC_PAGESIZE);
  file = rs_keep_descriptor(RS_KEPT_HOST_FILE, file);
  if (file >= 0 && !fstat(file, &identity) && (rs_header = map_range(file, 0, page))) {
    /* Every rank of the host writes the same values. */
    rs_header->header_bytes = page;
    rs_header->version = RS_FILE_VERSION;
    rs_header->online_cpus = sysconf(_SC_NPROCESSORS_ONLN);
    strcpy(rs_header->host, rs_host_name());
    memcpy(rs_header->record_bytes, (uint16_t[RS_FILE_RECORD_KINDS])RS_RECORD_BYTES, sizeof rs_header->record_bytes);
    rs_publish();
    rs_header->magic = RS_FILE_MAGIC;
    return true;
  }
  rs_keep_descriptor(RS_KEPT_HOST_FILE, -1);
  return false;
}

static bool open_file(void) {
  const char *folder = rs_join_job();
  if (!folder) return false;
  rs_name_host_file(rs_host_path, folder, 1);
  if (can_be_mapped(folder)) {
    if (adopt(rs_create_file(rs_host_path, O_RDWR))) return true;
    if (errno != ENODEV) return false;
    unlink(rs_host_path);
  }
  bool is_new, opened = adopt(rs_find_staged_file(folder, &is_new)) && rs_staging_start(folder);
  if (is_new) rs_share_staged_file(opened ? rs_store_file() : -1);
  return opened;
}

bool rs_store_open(void) {
  if (!open_file() || !add_chunk(sizeof *rs_process)) {
    rs_report_failure(RS_OUTPUT_PROFILE, *rs_host_path ? rs_host_path : rs_destination(), errno, "nothing is recorded");
    rs_close_kept_descriptors();
    return false;
  }
  rs_process_record *process = append(RS_KIND_PROCESS, sizeof *process, NULL);
  process->rank = -1;
  process->chunks = 1;
  rs_commit();
  rs_process = process;
  __atomic_add_fetch(&rs_header->attached, 1, __ATOMIC_ACQ_REL);
  return true;
}
