/* Keeps track of the program's threads, by standing in for pthread_create.
 *
 * Only a thread itself can choose the stack on which it handles signals, and without one a signal would overflow the
 * small stack of a coroutine. Threads that MPI or the probe start are left alone. */
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/symbols.h"
#include "sampling/sampling.h"

rs_sampled_thread rs_sampled_threads[RS_SAMPLING_THREADS];
unsigned rs_sampled_slots, rs_sampled_alive;
__thread rs_sampled_thread *rs_sampled_self;

static pid_t process;
static pthread_key_t ending;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t mask_of_holder;

bool rs_follows_threads(void) { return process && process == syscall(SYS_getpid); }

void rs_sampling_lock(void) {
  uint64_t all = -1, before;
  syscall(SYS_rt_sigprocmask, (long)SIG_SETMASK, &all, &before, sizeof all);
  pthread_mutex_lock(&lock);
  mask_of_holder = before;
}

void rs_sampling_unlock(void) {
  uint64_t before = mask_of_holder;
  pthread_mutex_unlock(&lock);
  syscall(SYS_rt_sigprocmask, (long)SIG_SETMASK, &before, NULL, sizeof before);
}

/* From the lowest address: a guard, the signal stack, the workspace and its queue. Pages cost nothing until used. The
 * stack is large because the program's own handlers run on it too if they ask for an alternate stack. That of the
 * first thread, which gets the signals that are sent to the process, is as large as its own usually is. */
rs_workspace *rs_new_workspace(const rs_sampled_thread *thread) {
  enum { GUARD_BYTES = 64 << 10, MOST_QUEUE_BYTES = 128 * RS_SAMPLING_MOST_RATE };
  size_t stack_bytes = thread == rs_sampled_threads ? 8 << 20 : 256 << 10;
  /* Before Init the rate is not known yet. */
  size_t queue_bytes = rs_sampling.queue_bytes ? rs_sampling.queue_bytes : MOST_QUEUE_BYTES;
  size_t bytes = GUARD_BYTES + stack_bytes + sizeof(rs_workspace) + queue_bytes;
  char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) return NULL;
  /* A huge page would make 2 MiB of it resident at the first sample. */
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  mprotect(memory, GUARD_BYTES, PROT_NONE);
  rs_workspace *workspace = (rs_workspace *)(memory + GUARD_BYTES + stack_bytes);
  workspace->signal_stack = (stack_t){.ss_sp = memory + GUARD_BYTES, .ss_size = stack_bytes};
  workspace->queue.bytes = (char *)(workspace + 1);
  return workspace;
}

static rs_sampled_thread *reserve_slot(void) {
  rs_sampling_lock();
  rs_sampled_thread *thread = rs_sampled_threads, *end = thread + RS_SAMPLING_THREADS;
  while (thread < end && (thread->tid || thread == rs_sampling.main_thread)) thread++;
  if (thread < end) thread->tid = -1;
  else rs_sampling.thread_overflow = true;
  if (thread < end && thread == rs_sampled_threads + rs_sampled_slots) rs_sampled_slots++;
  rs_sampling_unlock();
  return thread < end ? thread : NULL;
}

/* `prepare` is false in a process that has no MPI library, which gets no memory and no signal stack. */
static void occupy(rs_sampled_thread *thread, bool prepare) {
  bool is_open = rs_open_mask();
  rs_sampling_lock();
  if (prepare && !thread->workspace) thread->workspace = rs_new_workspace(thread);
  if (thread->workspace) rs_lend_signal_stack(thread->workspace);
  if (!rs_sampled_self) {
    thread->tid = syscall(SYS_gettid);
    thread->handle = pthread_self();
    thread->here = &rs_here;
    thread->reachable = is_open;
    thread->blocks_signal = !thread->reachable;
    rs_sampled_self = thread;
    rs_sampled_alive++;
    rs_open_account(thread);
    rs_start_timer(thread);
  }
  rs_sampling_unlock();
  rs_note_mask();
  pthread_setspecific(ending, thread);
}

rs_sampled_thread *rs_prepare_own_thread(void) {
  rs_sampled_thread *thread = !process ? NULL : rs_sampled_self ? rs_sampled_self : reserve_slot();
  if (thread) occupy(thread, true);
  return thread;
}

#ifndef RS_STATIC

static void thread_ends(void *ended) {
  rs_sampled_thread *thread = ended;
  if (thread != rs_sampled_self || !rs_follows_threads()) return;
  int saved = errno;
  rs_sampling_lock();
  rs_stop_timers(thread);
  rs_close_account(thread);
  rs_withdraw_signal_stack(thread->workspace);
  rs_sampled_self = NULL;
  thread->tid = 0;
  rs_sampled_alive--;
  rs_sampling_unlock();
  errno = saved;
}

static void follow_first_thread(void) {
  process = syscall(SYS_getpid);
  occupy(reserve_slot(), false);
}

/* The child has no timers and no other threads. It gets back what the sampler had borrowed, and starts afresh, since
 * it may be the one that calls Init. */
static void in_forked_child(void) {
  int saved = errno;
  rs_restore_mask();
  rs_return_signal();
  if (rs_sampled_self) rs_withdraw_signal_stack(rs_sampled_self->workspace);
  RS_FOR_SAMPLED_THREADS(thread) *thread = (rs_sampled_thread){0};
  rs_sampled_slots = rs_sampled_alive = 0;
  rs_sampled_self = rs_sampling.main_thread = NULL;
  rs_sampling.active = false;
  lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  follow_first_thread();
  errno = saved;
}

/* Another library's constructor may start threads before this runs as one. */
__attribute__((constructor)) static void start_following(void) {
  static bool tried;
  if (tried) return;
  tried = true;
  int saved = errno;
  bool wanted = !rs_setting_is("RANKSCOPE_SAMPLING", "0") && !rs_opted_out();
  if (wanted && !rs_has_sanitizer() && !pthread_key_create(&ending, thread_ends)) {
    pthread_atfork(NULL, NULL, in_forked_child);
    follow_first_thread();
  }
  errno = saved;
}

/* The compiler makes the last call a jump, so the thread's stack shows no frame of the probe. */
static void *run_thread(void *slot) {
  rs_sampled_thread *thread = slot;
  int saved = errno;
  occupy(thread, rs_library_matches(false) && !rs_sampling.refusal);
  errno = saved;
  return thread->start(thread->argument);
}

RS_EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*start)(void *),
                             void *argument) {
  static __typeof__(pthread_create) *next;
  if (!next) next = (__typeof__(next))rs_next_symbol("pthread_create");
  start_following();
  bool is_programs =
      rs_sampled_self && !rs_is_in_mpi(&rs_here, (rs_word)__builtin_frame_address(0)) && !rs_starting_own_thread;
  rs_sampled_thread *thread = is_programs && rs_follows_threads() ? reserve_slot() : NULL;
  if (!thread) return next(handle, attributes, start, argument);
  thread->start = start;
  thread->argument = argument;
  int error = next(handle, attributes, run_thread, thread);
  if (error) __atomic_store_n(&thread->tid, 0, __ATOMIC_RELEASE);
  return error;
}

#endif
