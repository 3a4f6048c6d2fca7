/* Each thread's tables, and its time in MPI in each interval of the run. */
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "threads/threads.h"

__thread struct rs_here rs_here;
rs_thread *rs_threads;

static rs_thread *unused;
static uint32_t alive;
static pthread_key_t ending;
static void (*prepare_tables)(rs_thread *), (*finish_tables)(rs_thread *);

static rs_thread *new_thread(bool nested) {
  _Static_assert(sizeof(rs_thread) <= 32 << 10, "too large for rs_allocate");
  rs_thread *thread = rs_allocate(sizeof *thread);
  prepare_tables(thread);
  thread->local_record = rs_allocate(offsetof(rs_thread_record, activity));
  thread->record = RS_RECORD(thread, RS_KIND_THREAD, &thread->ref);
  thread->record->nested = nested;
  rs_commit();
  thread->callback = RS_RECORD(callback, RS_KIND_CALLBACK, NULL);
  thread->callback->thread = thread->ref;
  rs_commit();
  thread->work = RS_RECORD(probe_work, RS_KIND_PROBE_WORK, NULL);
  thread->work->thread = thread->ref;
  rs_commit();
  thread->next = rs_threads;
  __atomic_store_n(&rs_threads, thread, __ATOMIC_RELEASE);
  return thread;
}

/* The next new thread takes the tables over, so that short-lived threads cost no more than those alive at once. */
static void thread_ends(void *ended) {
  rs_thread *thread = ended;
  if (rs_modes & RS_MODE_OFF) return;
  finish_tables(thread);
  rs_set_region(thread, 0);
  rs_here = (struct rs_here){0};
  rs_lock();
  thread->record->tid = 0;
  thread->next_unused = unused;
  unused = thread;
  alive--;
  rs_unlock();
}

void rs_threads_start(void (*prepare)(rs_thread *), void (*finish)(rs_thread *)) {
  prepare_tables = prepare;
  finish_tables = finish;
  pthread_key_create(&ending, thread_ends);
}

rs_thread *rs_this_thread(void) {
  if (rs_here.thread) return rs_here.thread;
  rs_lock();
  rs_thread *thread = unused ? unused : new_thread(false);
  unused = thread->next_unused;
  if (++alive > rs_process->threads) rs_process->threads = alive;
  rs_unlock();
  thread->record->tid = syscall(SYS_gettid);
  pthread_setspecific(ending, thread);
  return rs_here.thread = thread;
}

rs_thread *rs_inner_thread(rs_thread *outer) {
  rs_lock();
  if (!outer->inner) outer->inner = new_thread(true);
  rs_unlock();
  outer->inner->record->tid = outer->record->tid;
  rs_set_region(outer->inner, outer->region);
  return outer->inner;
}

/* When all bins are used they are merged in pairs, into the half that is not being read. */
void rs_close_bins(rs_thread *thread, rs_ticks from, rs_ticks to) {
  rs_thread_record *record = thread->record;
  uint64_t shift = record->activity_shape & 0xff, bins = record->activity_shape >> 8;
  if (!shift) shift = 64 - __builtin_clzll(rs_process->slow_ticks << 4);
  while ((record->bin_end = rs_process->init_left + ((bins + 1) << shift)) <= to) {
    float *half = record->activity + shift % 2 * RS_ACTIVITY_BINS;
    if (bins < RS_ACTIVITY_BINS) {
      half[bins++] = record->busy_ticks + (record->bin_end > from ? record->bin_end - from : 0);
    } else {
      float *other = record->activity + ++shift % 2 * RS_ACTIVITY_BINS;
      for (bins = 0; bins < RS_ACTIVITY_BINS / 2; bins++) other[bins] = half[2 * bins + 1];
    }
    rs_publish();
    record->activity_shape = bins << 8 | shift;
  }
  record->activity_shape = bins << 8 | shift;
}
