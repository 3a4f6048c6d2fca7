/* Takes one sample. This runs in a signal handler, at any instruction of the program: it takes no lock, allocates
 * nothing, and reads the stack through the kernel. */
#include <string.h>

#include "sampling/sampling.h"

/* Enough for a stack of the greatest depth whose frames are small, or for 128 frames of a page each. */
enum { MOST_PAGE_COPIES = 192 };

/* Moves the cursor to the caller. A step that leads outside all modules is either wrong or ends in generated code. */
static bool step(rs_workspace *workspace, rs_cursor *cursor, const rs_rule *rule) {
  rs_cursor caller = *cursor;
  rs_code code;
  bool stepped = !rs_has_moved_stack(cursor, rule) && rs_step(&caller, rule, rs_read_safely, &workspace->stack);
  if (stepped && rs_find_code(caller.address - 1, &code)) return *cursor = caller, true;
  /* Only hand-written assembly has wrong unwind rules, and it calls nothing. So only the innermost frame's are in
   * doubt. */
  if (stepped && workspace->sample.walk.depth != 1) return *cursor = caller, true;
  return rs_search_caller(cursor, rule, &workspace->stack);
}

static rs_word innermost_python_frame(rs_workspace *workspace, const rs_sampled_thread *thread) {
  rs_word state =
      thread == rs_sampled_self ? rs_python_own_state() : rs_python_state_of(thread->handle, &workspace->python);
  return state ? rs_python_innermost(state, rs_read_safely, &workspace->python) : 0;
}

/* A thread without regions of its own works for the main thread, and is in that one's. */
static void add_context(rs_sample *sample, const rs_sampled_thread *thread) {
  const rs_thread *own = thread->here->thread, *main = rs_sampling.main_tables;
  sample->region = own && own->region ? own->region : main ? main->region : 0;
  const rs_thread *caller = own ? own : main;
  sample->after = caller && rs_modes & RS_MODE_TRACE ? caller->record->path : 0;
}

static bool is_lock_function(const rs_rule *rule) {
  for (unsigned at = 0; at < RS_LOCK_FUNCTIONS && rule->traits & RS_CODE_LIBC; at++)
    if (rs_function_of(rule) == rs_sampling.locks[at]) return true;
  return false;
}

uint32_t rs_take_stack(rs_workspace *workspace, rs_sampled_thread *thread, rs_cursor cursor) {
  enum { SYSTEM = RS_CODE_LIBC | RS_CODE_KERNEL, PYTHON = RS_CODE_INTERPRETER | RS_CODE_MPI4PY };
  rs_sample *sample = &workspace->sample;
  rs_walk *walk = &sample->walk;
  rs_start_reading(&workspace->stack, MOST_PAGE_COPIES);
  rs_start_reading(&workspace->python, MOST_PAGE_COPIES);
  rs_walk_start(walk);
  sample->function = 0;
  sample->takes_lock = false;
  uint32_t running = SYSTEM;
  bool reached_root = false, met_interpreter = false, in_python = false;
  for (unsigned steps = 0; steps < RS_LIMIT_WALKED_FRAMES; steps++) {
    rs_rule rule;
    if (!rs_find_rule(cursor.address, true, &rule)) {
      rule = (rs_rule){.place = RS_GENERATED_CODE};
      rs_report_unknown_code();
    }
    sample->takes_lock |= is_lock_function(&rule);
    if ((reached_root = rule.flags & RS_RULE_ROOT)) break;
    if (running & SYSTEM) running = rule.traits;
    if (rule.function && rs_function_of(&rule) == rs_sampling.openmp_clock) running = 0;
    bool is_interpreter = rs_python.layout && (rule.traits & PYTHON || rs_is_evaluator(&rule));
    if (is_interpreter && !met_interpreter) {
      met_interpreter = true;
      /* Without Python frames, as when the interpreter shuts down, its own are all that there is to show. */
      walk->python_frame = innermost_python_frame(workspace, thread);
      in_python = walk->python_frame != 0;
    }
    if (is_interpreter && in_python) {
      if (rs_is_evaluator(&rule)) rs_walk_add_python(walk, rs_read_safely, &workspace->python);
    } else if (!(rule.traits & (RS_CODE_PROBE | RS_CODE_KERNEL))) {
      if (!walk->depth && rule.function) sample->function = rs_function_of(&rule);
      rs_walk_add(walk, 0, rule.place);
    }
    if (!step(workspace, &cursor, &rule)) break;
  }
  rs_walk_finish(walk, reached_root, rs_read_safely, &workspace->python);
  sample->thread = thread;
  sample->taken = rs_now();
  sample->continues = false;
  add_context(sample, thread);
  return running;
}

/* A program whose step takes a whole number of kernel ticks is always at the same point of it when the timer fires. Say
 * that `a` and `b` take half of each step: the timer then finds `a` every time, while the perf event finds `b` in half
 * of its samples. Once a bin of stacks has far more perf samples than the timer's explain, the thread changes to perf.
 * Fewer prove nothing, since the event does not fire in the kernel. */
static void check_for_aliasing(rs_sampled_thread *thread, unsigned source, uint64_t nanoseconds, uint64_t stack) {
  enum { SAMPLES_REMEMBERED = 1024, DEVIATIONS = 7 };
  __auto_type bins = &thread->workspace->aliasing;
  unsigned bin = (stack * RS_GOLDEN >> 32) % RS_ALIASING_BINS;
  if (!thread->perf_page || thread->totals.source != RS_SOURCE_TIMER) return;
  if (source == RS_SOURCE_TIMER) {
    bins->expected[bin] += (float)nanoseconds / thread->perf_period;
    return;
  }
  float excess = ++bins->seen[bin] - 1.25f * bins->expected[bin];
  if (excess > 0 && excess * excess > DEVIATIONS * DEVIATIONS * (bins->expected[bin] + 2))
    thread->totals.source = RS_SOURCE_PERF;
  if (++bins->samples == SAMPLES_REMEMBERED) memset(bins, 0, sizeof *bins);
}

/* Tells stacks apart by their innermost function and its nearest callers. */
static uint64_t rough_hash(const rs_sample *sample) {
  uint64_t hash = sample->function;
  for (unsigned at = hash != 0; at < sample->walk.depth && at < 4; at++)
    hash = rs_mix(hash, sample->walk.frames[at].code ? sample->walk.frames[at].code : sample->walk.frames[at].place);
  return hash;
}

static rs_cursor interrupted_frame(const ucontext_t *context) {
#if defined(__x86_64__)
  const greg_t *registers = context->uc_mcontext.gregs;
  return (rs_cursor){.address = registers[REG_RIP] + 1,
                     .stack = registers[REG_RSP],
                     .frame = registers[REG_RBP],
                     .saved_stack = registers[REG_RBX]};
#else
  const mcontext_t *at = &context->uc_mcontext;
  return (rs_cursor){.address = at->pc + 1, .stack = at->sp, .frame = at->regs[29], .link = at->regs[30]};
#endif
}

/* Takes a sample that stands for `nanoseconds`, and gives its rough hash, or 0 if it is in MPI or the probe. It adds
 * to the thread's totals only if it is from the thread's own source; those of the other source only serve as a
 * check. */
static uint64_t take(rs_sampled_thread *thread, rs_cursor cursor, unsigned source, uint64_t nanoseconds) {
  uint64_t counted = source == thread->totals.source ? nanoseconds : 0;
  if (rs_is_in_mpi(&rs_here, cursor.stack)) {
    /* A wrapper does most of its work before it starts the call's clock, or after it has stopped it. */
    const rs_thread *tables = rs_here.thread;
    bool in_probe = rs_traits_at(cursor.address - 1) & RS_CODE_PROBE;
    if (tables && tables->learning) return 0;
    if (tables && in_probe && !rs_is_in_call(tables->record) && !rs_is_in_call(tables->local_record))
      return thread->totals.probe_nanoseconds += counted, 0;
    __atomic_add_fetch(&thread->totals.mpi_nanoseconds, counted, __ATOMIC_RELAXED);
    if (in_probe) thread->totals.probe_in_mpi_nanoseconds += counted;
    return 0;
  }
  rs_sample *sample = &thread->workspace->sample;
  uint32_t running = rs_take_stack(thread->workspace, thread, cursor);
  if (running & RS_CODE_PROBE) return thread->totals.probe_nanoseconds += counted, 0;
  bool spins = running & RS_CODE_OPENMP ||
               (thread != rs_sampling.main_thread && sample->function && sample->function == rs_sampling.yield);
  sample->state = spins ? RS_THREAD_IDLE : RS_THREAD_RUNNING;
  sample->source = source;
  sample->nanoseconds = nanoseconds;
  rs_queue_sample(thread->workspace);
  return rough_hash(sample);
}

void rs_sample_running_thread(rs_sampled_thread *thread, unsigned source, const ucontext_t *context) {
  rs_ticks entered = rs_now();
  uint64_t nanoseconds = thread->perf_period;
  if (source == RS_SOURCE_TIMER) {
    /* A sample stands for the periods that have ended since the last, which are several after a long system call. With
     * the begun period too, such a call would gain time at the cost of what follows it, since it delays its sample. */
    uint64_t passed = rs_cpu_of(thread) - thread->cpu_at_sample;
    nanoseconds = passed - passed % rs_sampling.period;
    thread->cpu_at_sample += nanoseconds;
  }
  /* At a high rate the next signal may be due before the handler returns, and the program would never run. */
  bool too_soon = source == RS_SOURCE_PERF && thread->totals.source == RS_SOURCE_PERF &&
                  entered - thread->handler_left < thread->handler_ticks;
  if (!rs_may_sample() || too_soon || !nanoseconds) return;
  check_for_aliasing(thread, source, nanoseconds, take(thread, interrupted_frame(context), source, nanoseconds));
  thread->handler_left = rs_now();
  /* The thread may have lost its CPU in the handler. */
  rs_ticks most = 1e-3 / rs_process->seconds_per_tick;
  thread->handler_ticks = thread->handler_left - entered < most ? thread->handler_left - entered : most;
  thread->totals.handler_nanoseconds += 1e9 * rs_process->seconds_per_tick * thread->handler_ticks;
}
