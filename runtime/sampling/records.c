/* Queues the samples that the signal handler and the observer take, and adds them up in the host file. Samples with
 * the same thread, stack, state and region share one record.
 *
 * The records have a budget of bytes. As it runs out, new stacks keep less detail, but no time is lost: first they
 * lose the line of their innermost frame, then the inner frames that have no record yet, and at last the whole
 * stack. */
#include <string.h>

#include "sampling/sampling.h"
#include "stacks/stacks.h"

/* ---- Queues ---- */

#define HEAD_BYTES offsetof(rs_sample, walk.frames)

static size_t bytes_of(const rs_sample *sample) { return HEAD_BYTES + sample->walk.depth * sizeof(rs_walked_frame); }

/* Copies between `data` and the ring at a position, in two parts where the ring wraps around. */
static void copy(const rs_queue *queue, uint64_t position, void *data, size_t bytes, bool into_ring) {
  size_t at = position % rs_sampling.queue_bytes, spare = rs_sampling.queue_bytes - at;
  size_t first = bytes < spare ? bytes : spare;
  into_ring ? memcpy(queue->bytes + at, data, first) : memcpy(data, queue->bytes + at, first);
  char *rest = (char *)data + first;
  into_ring ? memcpy(queue->bytes, rest, bytes - first) : memcpy(rest, queue->bytes, bytes - first);
}

void rs_queue_sample(rs_workspace *workspace) {
  rs_queue *queue = &workspace->queue;
  rs_sample *sample = &workspace->sample;
  size_t spare = rs_sampling.queue_bytes - (queue->written - __atomic_load_n(&queue->read, __ATOMIC_ACQUIRE));
  /* The last eighth of the ring is for samples without their stacks, which keep at least their time. */
  if (bytes_of(sample) + rs_sampling.queue_bytes / 8 > spare) sample->walk.depth = sample->function = 0;
  if (bytes_of(sample) > spare) return;
  copy(queue, queue->written, sample, bytes_of(sample), true);
  __atomic_store_n(&queue->written, queue->written + bytes_of(sample), __ATOMIC_RELEASE);
}

static bool next_sample(rs_queue *queue, rs_sample *sample) {
  if (queue->read == __atomic_load_n(&queue->written, __ATOMIC_ACQUIRE)) return false;
  copy(queue, queue->read, sample, HEAD_BYTES, false);
  copy(queue, queue->read, sample, bytes_of(sample), false);
  __atomic_store_n(&queue->read, queue->read + bytes_of(sample), __ATOMIC_RELEASE);
  return true;
}

/* ---- Records. The lock guards all that follows. ---- */

/* A new record keeps this much detail while less than this percentage of the budget is used. Records without a stack
 * are small and few, and may go beyond the budget. */
enum { WITH_LINE = 60, WITH_ALL_FRAMES = 90, WITH_KNOWN_FRAMES = 100, WITH_REGION = 105, WITH_TIME_ONLY = 200 };

static rs_sampler_record *sampler;
/* From a sample's hash, thread and source to its record. */
static rs_map recorded;
static size_t bytes_used;
static unsigned thread_records;

static rs_sampled_thread_record *record_of(rs_sampled_thread *thread) {
  if (!thread->record) {
    thread->record = RS_RECORD(sampled_thread, RS_KIND_SAMPLED_THREAD, NULL);
    thread->record->number = thread_records++;
    rs_commit();
  }
  return thread->record;
}

/* The record of a sample with these frames. If there is none, it is made only while less than `percent` of the
 * budget is used; else the result is NULL. */
static rs_sample_record *find_record(const rs_sample *sample, const rs_walked_frame *frames, unsigned depth,
                                     unsigned flags, unsigned percent) {
  unsigned thread = record_of(sample->thread)->number;
  uint64_t context = rs_mix(rs_hash_of(sample->region), rs_hash_of(sample->after));
  uint64_t hash = rs_mix(rs_stack_hash(frames, depth) + context, sample->state << 2 | flags << 1 | !thread);
  if (sample->source == RS_SOURCE_PERF) flags |= RS_SAMPLE_PERF;
  if (sample->source == RS_SOURCE_OBSERVER) flags |= RS_SAMPLE_ASLEEP;
  uint64_t key = rs_mix(hash, thread << 8 | flags) | 1;
  rs_sample_record *record = rs_map_get(&recorded, key);
  size_t limit = (RS_SAMPLING_BYTES + (thread_records - 1ull) * RS_SAMPLING_BYTES_PER_THREAD) / 100 * percent;
  if (record || bytes_used >= limit) return record;

  /* From WITH_KNOWN_FRAMES on, the only frame that may be new is the RS_CUT that stands for those left out. */
  uint32_t allowed = percent < WITH_KNOWN_FRAMES ? depth : 1, allowance = allowed;
  if (percent >= WITH_KNOWN_FRAMES && depth && rs_record_stack(frames + 1, depth - 1, &(uint32_t){0}).missing)
    return NULL;
  rs_ref frame = rs_record_stack(frames, depth, &allowance).frame;
  bytes_used += sizeof *record + (allowed - allowance) * sizeof(rs_frame_record);
  record = RS_RECORD(sample, RS_KIND_SAMPLE, NULL);
  *record =
      (rs_sample_record){record->head, frame, hash, 0, 0, sample->region, sample->after, thread, sample->state, flags};
  rs_commit();
  return *rs_map_place(&recorded, key) = record;
}

/* Tries the sample with less and less detail, until it has a record. */
static rs_sample_record *record_for(rs_sample *sample) {
  rs_walked_frame *frames = sample->walk.frames;
  static rs_copied_page page;
  rs_start_reading(&page, 16 * RS_MOST_FRAMES);
  unsigned depth = rs_name_python_frames(frames, sample->walk.depth, rs_read_safely, &page);
  rs_sample_record *record = find_record(sample, frames, depth, 0, sample->function ? WITH_LINE : WITH_ALL_FRAMES);
  if (!record) sampler->coarse = true;
  if (!record && sample->function) {
    /* Readers take an offset for a return address and look up the byte before it, which is then the start. */
    frames->place = sample->function + 1;
    record = find_record(sample, frames, depth, RS_SAMPLE_NO_LINE, WITH_ALL_FRAMES);
  }
  for (; !record && depth > 1; frames++, depth--) {
    frames->place = RS_CUT;
    record = find_record(sample, frames, depth, 0, WITH_KNOWN_FRAMES);
  }
  if (!record) record = find_record(sample, NULL, 0, 0, WITH_REGION);
  if (record) return record;
  sample->region = sample->after = 0;
  return find_record(sample, NULL, 0, 0, WITH_TIME_ONLY);
}

static void add_sample(rs_sample *sample) {
  rs_sampled_thread *thread = sample->thread;
  rs_sample_record *record = sample->continues ? thread->last_blocked : record_for(sample);
  if (!record) return;
  if (sample->source == RS_SOURCE_OBSERVER) thread->last_blocked = record;
  record->nanoseconds += sample->nanoseconds;
  record->count += record->count < UINT32_MAX;
  if (sample->taken <= thread->record->last_sampled) return;
  thread->record->last_frame = record->frame;
  thread->record->last_state = record->state;
  thread->record->last_sampled = sample->taken;
}

static void empty_queue(rs_workspace *workspace) {
  static rs_sample sample;
  while (workspace && !(rs_modes & RS_MODE_FULL) && next_sample(&workspace->queue, &sample)) add_sample(&sample);
}

static void copy_totals(rs_sampled_thread *thread) {
  const rs_sampled_thread_record *totals = &thread->totals;
  if (!totals->cpu_nanoseconds && !thread->record) return;
  rs_sampled_thread_record *record = record_of(thread);
  record->source = totals->source;
  record->unreachable = totals->unreachable;
  record->calls = totals->calls;
  record->cpu_nanoseconds = totals->cpu_nanoseconds;
  record->queued_nanoseconds = totals->queued_nanoseconds;
  record->mpi_nanoseconds = totals->mpi_nanoseconds;
  record->probe_nanoseconds = totals->probe_nanoseconds;
  record->handler_nanoseconds = totals->handler_nanoseconds;
  record->probe_in_mpi_nanoseconds = totals->probe_in_mpi_nanoseconds;
}

void rs_record_samples(void) {
  static uint64_t recording_nanoseconds;
  if (rs_modes & (RS_MODE_OFF | RS_MODE_FULL)) return;
  rs_lock();
  if (!sampler) {
    sampler = RS_RECORD(sampler, RS_KIND_SAMPLER, NULL);
    sampler->period_nanoseconds = rs_sampling.period;
    sampler->source = rs_sampling.source;
    rs_commit();
  }
  if (rs_sampling.active || thread_records) {
    uint64_t started = rs_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    record_of(rs_sampling.main_thread);
    RS_FOR_SAMPLED_THREADS(thread) {
      empty_queue(thread->workspace);
      copy_totals(thread);
    }
    empty_queue(rs_sampling.observer);
    recording_nanoseconds += rs_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - started;
  }
  sampler->background_nanoseconds = recording_nanoseconds + rs_sampling.observer_nanoseconds;
  sampler->thread_overflow = rs_sampling.thread_overflow;
  sampler->gave_way_at = rs_sampling.gave_way_at;
  sampler->refusal = rs_sampling.refusal;
  rs_unlock();
}
