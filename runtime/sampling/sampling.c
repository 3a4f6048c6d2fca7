/* Decides whether sampling is safe in this process, and starts and stops it. */
#include "sampling/sampling.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/symbols.h"

struct rs_sampling rs_sampling;

/* A child that is forked while one of our threads holds the loader's lock could never load a library. */
static pthread_mutex_t loader_in_use = PTHREAD_MUTEX_INITIALIZER;
static __thread bool holds_loader;

static void before_fork(void) {
  /* A signal handler may fork while its own thread holds the loader's lock, so this must not wait for ever. */
  struct timespec limit = {time(NULL) + 2, 0};
  holds_loader = !pthread_mutex_timedlock(&loader_in_use, &limit);
}

static void after_fork(void) {
  if (holds_loader) pthread_mutex_unlock(&loader_in_use);
}

bool rs_update_code_in_background(void (*also)(void)) {
  if (pthread_mutex_trylock(&loader_in_use)) return false;
  bool changed = rs_update_code();
  if (also) also();
  pthread_mutex_unlock(&loader_in_use);
  return changed;
}

static rs_place function_named(const char *name) {
  rs_rule rule;
  rs_word address = (rs_word)rs_find_symbol(name);
  return address && rs_find_rule(address + 1, true, &rule) ? rs_function_of(&rule) : 0;
}

/* An interpreter or an OpenMP runtime may be loaded at any time. */
static void look_at_new_libraries(void) {
  static uint64_t loaded;
  if (loaded == rs_files_ever_loaded()) return;
  loaded = rs_files_ever_loaded();
  rs_sampling.openmp_clock = function_named("omp_get_wtime");
  rs_sampling.yield = function_named("sched_yield");
  rs_python_attach();
}

static void at_heartbeat(void) {
  if (rs_sampling.active) rs_update_code_in_background(look_at_new_libraries);
  rs_record_samples();
}

bool rs_has_sanitizer(void) {
  return rs_find_symbol("__asan_init") || rs_find_symbol("__tsan_init") || rs_find_symbol("__msan_init");
}

/* The signal of a timer of CPU time, such as gprof's, is meant for the thread that computes. If it comes while a sample
 * is taken or while our own thread runs, the kernel hands it to another thread. */
static bool has_cpu_timer(void) {
  struct itimerval user = {0}, all = {0};
  syscall(SYS_getitimer, (long)ITIMER_VIRTUAL, &user);
  syscall(SYS_getitimer, (long)ITIMER_PROF, &all);
  return timerisset(&user.it_value) || timerisset(&all.it_value);
}

static unsigned find_refusal(void) {
#ifdef RS_STATIC
  return RS_REFUSAL_STATIC_LINK;
#endif
  if (rs_setting_is("RANKSCOPE_SAMPLING", "0")) return RS_REFUSAL_TURNED_OFF;
  /* These tools handle signals and thread stacks themselves, and times under them mean little. */
  if (rs_under_valgrind()) return RS_REFUSAL_VALGRIND;
  if (rs_has_sanitizer()) return RS_REFUSAL_SANITIZER;
  if (has_cpu_timer()) return RS_REFUSAL_CPU_TIMER;
  rs_word word = 0;
  if (!rs_copy_safely(&word, (rs_word)&word, sizeof word) || access("/proc/self/task", R_OK))
    return RS_REFUSAL_CALL_REFUSED;
  int source = rs_choose_source();
  rs_sampling.source = source < 0 ? 0 : source;
  return source < 0 ? RS_REFUSAL_OLD_KERNEL : rs_sampling.refusal;
}

static void find_lock_functions(void) {
  static const char *const names[RS_LOCK_FUNCTIONS] = {"pthread_rwlock_rdlock",      "pthread_rwlock_wrlock",
                                                       "pthread_rwlock_timedrdlock", "pthread_rwlock_timedwrlock",
                                                       "pthread_rwlock_clockrdlock", "pthread_rwlock_clockwrlock",
                                                       "pthread_mutex_timedlock",    "pthread_mutex_clocklock"};
  for (unsigned at = 0; at < RS_LOCK_FUNCTIONS; at++) rs_sampling.locks[at] = function_named(names[at]);
}

static void set_up(void) {
  uint64_t rate = rs_number_setting("RANKSCOPE_SAMPLING_RATE", RS_SAMPLING_MOST_RATE, RS_SAMPLING_DEFAULT_RATE);
  rs_sampling.period = RS_SECOND / rate;
  /* A queue holds the samples of one heartbeat if they have 128 frames at the usual rate, or 30 at any other. */
  rs_sampling.queue_bytes = rate < 512 ? 64 << 10 : rate * 128;
  rs_sampling.refusal = find_refusal();
  rs_on_heartbeat = at_heartbeat;
  if (rs_sampling.refusal) return;
  pthread_atfork(before_fork, after_fork, after_fork);
  rs_update_code_in_background(look_at_new_libraries);
  find_lock_functions();
  rs_python.before_code_dies = rs_record_samples;
  rs_sampling.observer = rs_new_workspace(NULL);
  rs_sampling.main_thread = rs_prepare_own_thread();
  rs_sampling.main_tables = rs_here.thread;
  if (!rs_sampling.observer || !rs_sampling.main_thread || !rs_sampling.main_thread->workspace)
    rs_give_way(RS_REFUSAL_NO_RESOURCES);
}

static void start_all_timers(void) {
  rs_sampling_lock();
  rs_sampling.active = !rs_sampling.refusal;
  if (rs_sampling.active) rs_take_signal();
  rs_sampling_unlock();
  rs_open_mask();
  rs_sampling_lock();
  if (rs_sampled_self) rs_sampled_self->reachable = true;
  RS_FOR_SAMPLED_THREADS(thread) {
    rs_open_account(thread);
    rs_start_timer(thread);
  }
  rs_sampling_unlock();
}

void rs_sampling_start(void) {
  if (!rs_sampling.period) set_up();
  if (!rs_sampling.refusal) start_all_timers();
  if (rs_sampling.active) {
    bool interrupts = rs_sampling.source == RS_SOURCE_PERF || rs_sampling.main_thread->has_timer;
    if (!interrupts || !rs_start_observer()) rs_give_way(RS_REFUSAL_NO_RESOURCES);
  }
  rs_record_samples();
}

/* Needs the lock. */
static void stop_all_timers(void) {
  RS_FOR_SAMPLED_THREADS(thread) {
    rs_stop_timers(thread);
    rs_close_account(thread);
  }
  rs_sampling.active = false;
}

/* The handler stays, since other threads may still believe that they have blocked the signal. */
void rs_sampling_stop(void) {
  if (rs_sampling.active && rs_follows_threads()) {
    rs_sampling_lock();
    stop_all_timers();
    rs_sampling_unlock();
  }
  if (rs_sampling.period) rs_record_samples();
}

void rs_give_way(unsigned refusal) {
  rs_sampling_lock();
  if (rs_sampling.active) rs_sampling.gave_way_at = rs_now();
  /* What the program does after Finalize is no loss. */
  if (!rs_sampling.refusal && (rs_sampling.active || !rs_process || rs_process->state == RS_STATE_STARTING))
    rs_sampling.refusal = refusal;
  stop_all_timers();
  rs_sampling_unlock();
}

void rs_give_way_to_cpu_timer(void) {
  if (rs_sampling.active && has_cpu_timer()) rs_give_way(RS_REFUSAL_CPU_TIMER);
}
