/* Shares the sampler's signal with the program, which must not notice it.
 *
 * The program reads back the action, the mask and the alternate stack that it has set, while the kernel has the
 * sampler's. So a program that resets, catches or blocks all signals is still sampled. One that really uses the signal,
 * by singling it out in a mask or by being sent it, gets it back for good. */
#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/symbols.h"
#include "sampling/sampling.h"

/* As far as the program can tell, our signal is blocked exactly when this one is, which Linux never sends. So the
 * pretence needs no state, and new threads, siglongjmp and returns from handlers all keep it right. */
#define COMPANION SIGSTKFLT
#define BIT(signal) (1ull << ((signal)-1))

/* The kernel's form of an action, which is read and written whole. */
typedef struct {
  rs_word handler, flags, restorer, mask;
} kernel_action;

static kernel_action programs_action;
static bool taken, pretends;

static struct {
  __typeof__(sigaction) *sigaction;
  __typeof__(sigprocmask) *sigprocmask, *pthread_sigmask;
  __typeof__(sigaltstack) *sigaltstack;
  __typeof__(setitimer) *setitimer;
} next;

/* These may first be called in a signal handler, where looking them up is not safe. */
__attribute__((constructor)) static void find_next_functions(void) {
#ifndef RS_STATIC
  if (next.sigaltstack) return;
  next.sigaction = rs_next_symbol("sigaction");
  next.sigprocmask = rs_next_symbol("sigprocmask");
  next.pthread_sigmask = rs_next_symbol("pthread_sigmask");
  next.setitimer = rs_next_symbol("setitimer");
  next.sigaltstack = rs_next_symbol("sigaltstack");
#endif
}

static void swap_action(const kernel_action *action, kernel_action *before) {
  syscall(SYS_rt_sigaction, (long)RS_SIGNAL, action, before, sizeof(uint64_t));
}

static uint64_t change_own_mask(int how, uint64_t signals) {
  uint64_t before = 0;
  syscall(SYS_rt_sigprocmask, (long)how, &signals, &before, sizeof signals);
  return before;
}

/* ---- The handler ---- */

/* Sends a signal that was not ours again, so that it has the effect that it would have had without the sampler. */
static void pass_on(siginfo_t *info, ucontext_t *context) {
  rs_give_way(RS_REFUSAL_SIGNAL_IN_USE);
  bool is_blocked_here = sigismember(&context->uc_sigmask, COMPANION);
  if (is_blocked_here) {
    sigaddset(&context->uc_sigmask, RS_SIGNAL);
  } else {
    rs_sampling_lock();
    rs_return_signal();
    rs_sampling_unlock();
  }
  long process = syscall(SYS_getpid);
  if (info->si_code == SI_TKILL || !is_blocked_here)
    syscall(SYS_rt_tgsigqueueinfo, process, syscall(SYS_gettid), (long)RS_SIGNAL, info);
  else if (syscall(SYS_rt_sigqueueinfo, process, (long)RS_SIGNAL, info)) kill(process, RS_SIGNAL);
}

static void handle(int signal, siginfo_t *info, void *interrupted) {
  (void)signal;
  int saved = errno;
  ucontext_t *context = interrupted;
  rs_sampled_thread *thread = rs_sampled_self;
  bool from_timer = info->si_code == SI_TIMER && info->si_value.sival_ptr == &rs_sampling;
  if (!from_timer && info->si_code != POLL_IN) {
    pass_on(info, context);
  } else if (thread && thread->workspace && rs_sampling.active) {
    /* A thread that is older than the MPI library gets its signal stack as this handler returns. */
    if (!context->uc_stack.ss_size) context->uc_stack = thread->workspace->signal_stack;
    rs_sample_running_thread(thread, from_timer ? RS_SOURCE_TIMER : RS_SOURCE_PERF, context);
  }
  errno = saved;
}

void rs_take_signal(void) {
  if (taken) return;
  struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
  /* Unlike sigfillset, this includes the signal that cancels a thread, which must not end one half way through. */
  memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
  swap_action(NULL, &programs_action);
  /* Another probe may stand between this one and the C library, but it has not taken the signal. */
  next.sigaction(RS_SIGNAL, &action, NULL);
  taken = pretends = true;
}

static void put_programs_action_back(void) {
  swap_action(&(kernel_action){.handler = (rs_word)SIG_IGN}, NULL);
  swap_action(&programs_action, NULL);
  taken = false;
}

void rs_return_signal(void) {
  if (taken) put_programs_action_back();
  pretends = false;
}

bool rs_still_has_signal(void) {
  kernel_action action;
  swap_action(NULL, &action);
  if (taken && action.handler != (rs_word)handle) taken = pretends = false;
  return taken;
}

/* ---- Masks ---- */

void rs_restore_mask(void) {
  if (pretends && change_own_mask(SIG_BLOCK, 0) & BIT(COMPANION)) change_own_mask(SIG_BLOCK, BIT(RS_SIGNAL));
}

void rs_note_mask(void) {
  rs_sampled_thread *thread = rs_sampled_self;
  if (thread && !thread->reachable) thread->blocks_signal = change_own_mask(SIG_BLOCK, 0) & BIT(RS_SIGNAL);
}

static void give_signal_up(void) {
  rs_give_way(RS_REFUSAL_SIGNAL_IN_USE);
  rs_restore_mask();
  pretends = false;
}

bool rs_open_mask(void) {
  if (!pretends) return false;
  uint64_t blocked = change_own_mask(SIG_BLOCK, 0);
  if (!(blocked & BIT(RS_SIGNAL))) return true;
  if (!(blocked & BIT(COMPANION))) return give_signal_up(), false;
  change_own_mask(SIG_UNBLOCK, BIT(RS_SIGNAL));
  return true;
}

/* ---- Alternate stacks ---- */

void rs_lend_signal_stack(const rs_workspace *workspace) {
  stack_t stack;
  if (!syscall(SYS_sigaltstack, NULL, &stack) && stack.ss_flags & SS_DISABLE)
    syscall(SYS_sigaltstack, &workspace->signal_stack, NULL);
}

void rs_withdraw_signal_stack(const rs_workspace *workspace) {
  stack_t stack;
  if (workspace && !syscall(SYS_sigaltstack, NULL, &stack) && stack.ss_sp == workspace->signal_stack.ss_sp)
    syscall(SYS_sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

/* ---- What the program calls ---- */

#ifndef RS_STATIC

static int change_mask(__typeof__(sigprocmask) *change, int how, const sigset_t *signals, sigset_t *before) {
  bool singles_out = signals && sigismember(signals, RS_SIGNAL) != sigismember(signals, COMPANION);
  if (pretends && singles_out && rs_follows_threads()) give_signal_up();
  bool pretending = pretends && !singles_out;
  sigset_t others;
  /* A child of vfork has no timers, and its mask will be that of the program which it executes. */
  if (pretending && signals && how != SIG_UNBLOCK && sigismember(signals, RS_SIGNAL) && rs_follows_threads()) {
    others = *signals;
    sigdelset(&others, RS_SIGNAL);
    signals = &others;
  }
  int result = change(how, signals, before);
  if (signals) rs_note_mask();
  if (pretending && !result && before && sigismember(before, COMPANION)) sigaddset(before, RS_SIGNAL);
  return result;
}

RS_EXPORT int sigprocmask(int how, const sigset_t *signals, sigset_t *before) {
  find_next_functions();
  return change_mask(next.sigprocmask, how, signals, before);
}

RS_EXPORT int pthread_sigmask(int how, const sigset_t *signals, sigset_t *before) {
  find_next_functions();
  return change_mask(next.pthread_sigmask, how, signals, before);
}

/* While the program reads or sets the signal's action, the timers are stopped and the program's own action is put
 * back. Masks keep their pretence, since another thread that really blocked the signal meanwhile would be sent it. */
static bool step_out(int signal) {
  if (signal != RS_SIGNAL || !taken || !rs_follows_threads()) return false;
  rs_sampling_lock();
  RS_FOR_SAMPLED_THREADS(thread) rs_stop_timers(thread);
  if (taken) put_programs_action_back();
  return true;
}

static void step_back_in(void) {
  int saved = errno;
  if (rs_sampling.active) rs_take_signal();
  else pretends = false;
  RS_FOR_SAMPLED_THREADS(thread) rs_start_timer(thread);
  rs_sampling_unlock();
  errno = saved;
}

RS_EXPORT int sigaction(int signal, const struct sigaction *action, struct sigaction *before) {
  find_next_functions();
  bool stepped_out = step_out(signal);
  int result = next.sigaction(signal, action, before);
  if (stepped_out) step_back_in();
  return result;
}

/* The older ways to set an action. The C library's own do not go through `sigaction` above. */
#define STAND_IN_FOR(name)                                                                            \
  static __typeof__(signal) *next_##name;                                                             \
  __attribute__((constructor)) static void find_##name(void) { next_##name = rs_next_symbol(#name); } \
  RS_EXPORT sighandler_t rs_##name(int, sighandler_t) __asm__(#name);                                 \
  sighandler_t rs_##name(int number, sighandler_t handler) {                                          \
    if (!next_##name) find_##name();                                                                  \
    bool stepped_out = step_out(number);                                                              \
    sighandler_t before = next_##name(number, handler);                                               \
    if (stepped_out) step_back_in();                                                                  \
    return before;                                                                                    \
  }
STAND_IN_FOR(signal)
STAND_IN_FOR(bsd_signal)
STAND_IN_FOR(sysv_signal)
STAND_IN_FOR(__sysv_signal)
STAND_IN_FOR(sigset)

RS_EXPORT int setitimer(__itimer_which_t which, const struct itimerval *times, struct itimerval *before) {
  find_next_functions();
  int result = next.setitimer(which, times, before);
  if (!result && which != ITIMER_REAL && rs_follows_threads()) rs_give_way_to_cpu_timer();
  return result;
}

/* A sample may arrive while a handler of the program is on its stack, so that must hold two of the kernel's frames. */
static size_t least_signal_stack(void) {
  enum { FRAME_BYTES_ENTRY = 51, USUAL_FRAME_BYTES = 3584, HANDLER_BYTES = 4096 };
  int saved = errno;
  size_t frame = getauxval(FRAME_BYTES_ENTRY);
  errno = saved;
  return 2 * (frame ? frame : USUAL_FRAME_BYTES) + HANDLER_BYTES;
}

RS_EXPORT int sigaltstack(const stack_t *stack, stack_t *before) {
  find_next_functions();
  const rs_workspace *workspace = rs_sampled_self ? rs_sampled_self->workspace : NULL;
  bool disables = stack && stack->ss_flags & SS_DISABLE;
  if (stack && !disables && stack->ss_size < least_signal_stack() && rs_sampled_self && rs_follows_threads())
    rs_give_way(RS_REFUSAL_SMALL_SIGNAL_STACK);
  int result = next.sigaltstack(stack, before);
  if (result || !workspace) return result;
  if (before && before->ss_sp == workspace->signal_stack.ss_sp) *before = (stack_t){.ss_flags = SS_DISABLE};
  if (disables) rs_lend_signal_stack(workspace);
  return result;
}

#endif
