/* The entry point behind rankscope.h, and each thread's tree of regions. */
#include <pthread.h>

#include "regions/names.h"
#include "trace/trace.h"

/* As in rankscope.h, but for the last two, which come from annotations/. Those ranges were not written for the probe,
 * so one that it cannot record is not the program's mistake. */
enum { BEGIN, END, ADD, RESET, SUM, MAX, LEAVE, BEGIN_ANNOTATION, END_ANNOTATION };
typedef int64_t entry_point(int operation, const char *bytes, size_t length, int64_t amount);
RS_EXPORT entry_point rankscope_probe_v1;

/* A region that the thread has entered. The map key of a region or value inside it is its `key` plus the hash of
 * that name. */
typedef struct {
  rs_region_record *record;
  rs_ref ref;
  unsigned values;
  uint64_t key;
  rs_name name;
} region_node;

/* An open region. One that is past the limit has the node of the region around it. */
typedef struct {
  region_node *node;
  uint64_t hash;
  /* The clock at its begin, if that came during a pause and so has not been counted. */
  int64_t uncounted;
} level;

typedef struct {
  level *top;
  /* Open regions that are nested too deep to be on the stack. */
  uint64_t excess;
  int64_t clock;
  rs_map nodes, values, counters;
  region_node root;
  /* The first level stands for no region. */
  level stack[RS_MOST_DEPTH + 1];
} region_tree;

static enum { EARLY, RUNNING, OVER } phase;
static unsigned regions_made;

static region_tree *new_tree(rs_thread *thread) {
  region_tree *made = thread->regions = rs_allocate(sizeof *made);
  made->clock = 1;
  made->top = made->stack;
  made->top->node = &made->root;
  return made;
}

RS_ALWAYS_INLINE region_tree *tree_of(rs_thread *thread) {
  return rs_likely(thread->regions) ? thread->regions : new_tree(thread);
}

/* The clock of `rs_region_record`. Within a thread it never runs backwards, even while another ends a pause. */
RS_ALWAYS_INLINE int64_t read_clock(region_tree *tree, rs_ticks now) {
  rs_ticks paused_since = __atomic_load_n(&rs_process->paused_since, __ATOMIC_ACQUIRE);
  int64_t clock = (paused_since ? paused_since : now) - rs_process->init_left - rs_process->paused_ticks + 1;
  return tree->clock = clock > tree->clock ? clock : tree->clock;
}

/* Gives `parent` when the rank has as many regions as it may. */
static __attribute__((noinline)) region_node *new_node(region_tree *tree, region_node *parent, rs_name name) {
  if (__atomic_load_n(&regions_made, __ATOMIC_RELAXED) >= RS_MOST_REGIONS) {
    rs_misuse(RS_MISUSE_TOO_MANY_REGIONS, &name, 1);
    return parent;
  }
  __atomic_fetch_add(&regions_made, 1, __ATOMIC_RELAXED);
  region_node *made = rs_allocate(sizeof *made + name.length);
  made->key = rs_mix(parent->key, name.hash) << 1;
  made->name = (rs_name){memcpy(made + 1, name.bytes, name.length), name.length, name.hash};
  rs_lock();
  rs_ref label = rs_label(&name);
  made->record = RS_RECORD(region, RS_KIND_REGION, &made->ref);
  made->record->label = label;
  made->record->parent = parent->ref;
  rs_commit();
  rs_note_hash(made->ref, made->key);
  rs_unlock();
  return *rs_map_place(&tree->nodes, parent->key + name.hash) = made;
}

RS_ALWAYS_INLINE void begin(rs_thread *thread, region_tree *tree, rs_name name) {
  if (rs_unlikely(tree->top == &tree->stack[RS_MOST_DEPTH])) {
    tree->excess++;
    rs_misuse(RS_MISUSE_TOO_DEEP, &name, 1);
    return;
  }
  region_node *parent = tree->top->node, *opened = rs_map_get(&tree->nodes, parent->key + name.hash);
  if (rs_unlikely(!opened)) opened = new_node(tree, parent, name);
  level *top = ++tree->top;
  *top = (level){opened, name.hash, 0};
  if (rs_unlikely(opened == parent)) return;
  rs_set_region(thread, opened->ref);
  rs_ticks now = rs_now();
  opened->record->stamp = read_clock(tree, now);
  opened->record->balance -= tree->clock;
  if (rs_likely(rs_is_recording())) opened->record->count++;
  else top->uncounted = tree->clock;
  if (rs_unlikely(rs_modes & RS_MODE_TRACE)) rs_trace_region(thread, opened->ref, now, true);
}

RS_ALWAYS_INLINE void close_innermost(rs_thread *thread, region_tree *tree) {
  level *top = tree->top--;
  region_node *closed = top->node, *parent = tree->top->node;
  if (rs_unlikely(closed == parent)) return;
  rs_ticks now = rs_now();
  closed->record->stamp = read_clock(tree, now);
  closed->record->balance += tree->clock;
  if (rs_unlikely(top->uncounted) && tree->clock > top->uncounted) closed->record->count++;
  rs_set_region(thread, parent->ref);
  if (rs_unlikely(rs_modes & RS_MODE_TRACE)) rs_trace_region(thread, closed->ref, now, false);
}

/* Closes the regions inside `kept`, each as a mistake of this kind. */
static void close_inside(rs_thread *thread, region_tree *tree, const level *kept, unsigned kind) {
  while (tree->top > kept) {
    if (tree->top->node != tree->top[-1].node) rs_misuse(kind, &tree->top->node->name, 1);
    close_innermost(thread, tree);
  }
}

static __attribute__((noinline)) void end_out_of_turn(rs_thread *thread, region_tree *tree, rs_name name,
                                                      bool quietly) {
  level *match = tree->top;
  while (match > tree->stack && match->hash != name.hash) match--;
  if (match == tree->stack) {
    if (!quietly) rs_misuse(RS_MISUSE_UNOPENED, &name, 1);
    return;
  }
  close_inside(thread, tree, match, RS_MISUSE_CROSSED);
  close_innermost(thread, tree);
}

RS_ALWAYS_INLINE void end(rs_thread *thread, region_tree *tree, rs_name name, bool quietly) {
  if (rs_unlikely(tree->excess)) tree->excess--;
  else if (rs_likely(tree->top->hash == name.hash)) close_innermost(thread, tree);
  else end_out_of_turn(thread, tree, name, quietly);
}

static void new_value(region_tree *tree, region_node *owner, const rs_name *name, bool maximised, int64_t amount) {
  rs_lock();
  rs_ref label = rs_label(name), ref;
  rs_value_record *value = RS_RECORD(value, RS_KIND_VALUE, &ref);
  value->label = label;
  value->region = owner->ref;
  value->maximised = maximised;
  value->amount = amount;
  rs_commit();
  rs_unlock();
  *rs_map_place(&tree->values, owner->key + name->hash) = value;
  owner->values++;
}

static __attribute__((noinline)) void give_value(region_tree *tree, rs_name name, bool maximised, int64_t amount) {
  if (!rs_is_recording()) return;
  if (tree->top == tree->stack) {
    rs_misuse(RS_MISUSE_STRAY_VALUE, &name, 1);
    return;
  }
  region_node *owner = tree->top->node;
  if (tree->excess || owner == tree->top[-1].node) return;
  rs_value_record *value = rs_map_get(&tree->values, owner->key + name.hash);
  if (!value && owner->values == RS_MOST_VALUES) rs_misuse(RS_MISUSE_TOO_MANY_VALUES, &name, 1);
  else if (!value) new_value(tree, owner, &name, maximised, amount);
  else if (value->maximised != maximised) rs_misuse(RS_MISUSE_MIXED_VALUE, &name, 1);
  else if (maximised) value->amount = amount > value->amount ? amount : value->amount;
  else if (__builtin_add_overflow(value->amount, amount, &value->amount)) rs_misuse(RS_MISUSE_OVERFLOW, &name, 1);
}

static __attribute__((noinline)) void change_counter(region_tree *tree, rs_name name, bool adding, int64_t amount) {
  if (adding && !rs_is_recording()) return;
  rs_user_counter_record *counter = rs_map_get(&tree->counters, name.hash);
  if (!counter) {
    if (!(counter = rs_find_user_counter(&name, adding))) return;
    *rs_map_place(&tree->counters, name.hash) = counter;
  }
  if (!adding) rs_user_counter_reset(counter);
  else if (!rs_user_counter_add(counter, amount)) rs_misuse(RS_MISUSE_OVERFLOW, &name, 1);
}

/* ---- Before Init there is nowhere to record. But a region that is open across Init can count from its return. ---- */

typedef struct {
  size_t length;
  char bytes[RS_MOST_NAME_BYTES];
} kept_name;

static struct {
  uint64_t uses;
  kept_name first, open[RS_MOST_EARLY];
  /* The first thread to begin a region, which alone is followed. */
  pthread_t owner;
  unsigned depth;
} early;

static void keep(kept_name *kept, rs_name name) { memcpy(kept->bytes, name.bytes, kept->length = name.length); }

static void note_early(int operation, rs_name name) {
  if (operation >= BEGIN_ANNOTATION) operation = operation == BEGIN_ANNOTATION ? BEGIN : END;
  else if (__atomic_fetch_add(&early.uses, 1, __ATOMIC_RELAXED) == 0) keep(&early.first, name);
  if (operation == BEGIN && !early.owner) __sync_bool_compare_and_swap(&early.owner, 0, pthread_self());
  if (early.owner != pthread_self()) return;
  if (operation == BEGIN && early.depth++ < RS_MOST_EARLY) keep(&early.open[early.depth - 1], name);
  if ((operation == END || operation == LEAVE) && early.depth) early.depth--;
}

void rs_regions_start(void) {
  if (phase == EARLY && early.first.length) {
    rs_name first = rs_hashed_name(early.first.bytes, early.first.length);
    rs_misuse(RS_MISUSE_BEFORE_INIT, &first, early.uses);
  }
  if (phase == EARLY && early.owner == pthread_self()) {
    rs_thread *thread = rs_this_thread();
    for (unsigned at = 0; at < early.depth && at < RS_MOST_EARLY; at++) {
      begin(thread, tree_of(thread), rs_hashed_name(early.open[at].bytes, early.open[at].length));
    }
  }
  __atomic_store_n(&phase, RUNNING, __ATOMIC_RELEASE);
}

/* Regions that are still open stay so, and the reader counts them up to here. */
void rs_regions_finish(void) { __atomic_store_n(&phase, OVER, __ATOMIC_RELEASE); }

void rs_regions_thread_ends(rs_thread *thread) {
  region_tree *tree = thread->regions;
  if (!tree || phase != RUNNING || rs_modes & RS_MODE_OFF) return;
  tree->excess = 0;
  close_inside(thread, tree, tree->stack, RS_MISUSE_UNCLOSED);
}

/* A probe for another MPI family may be preloaded after this one, and be the one that records. */
static void hand_on(int operation, const char *bytes, size_t length, int64_t amount) {
  static entry_point *next;
  static bool looked;
  if (!__atomic_load_n(&looked, __ATOMIC_ACQUIRE)) {
    next = (entry_point *)rs_next_symbol("rankscope_probe_v1");
    __atomic_store_n(&looked, true, __ATOMIC_RELEASE);
  }
  if (next) next(operation, bytes, length, amount);
}

RS_ALWAYS_INLINE rs_name name_in(int operation, const char *bytes, size_t length, int64_t amount) {
  return operation == LEAVE ? (rs_name){"", 0, amount} : rs_name_of(bytes, length);
}

static __attribute__((noinline)) int64_t when_not_running(int operation, const char *bytes, size_t length,
                                                          int64_t amount) {
  rs_name name = name_in(operation, bytes, length, amount);
  if (rs_modes & RS_MODE_OFF) hand_on(operation, bytes, length, amount);
  if (phase == EARLY) note_early(operation, name);
  /* LEAVE is no mistake here: a C++ scope in `main` always ends after Finalize, and is reported as open at Finalize. */
  else if (phase == OVER && operation < LEAVE) rs_misuse(RS_MISUSE_AFTER_FINALIZE, &name, 1);
  return name.hash;
}

int64_t rankscope_probe_v1(int operation, const char *bytes, size_t length, int64_t amount) {
  if (rs_unlikely(__atomic_load_n(&phase, __ATOMIC_ACQUIRE) != RUNNING || rs_modes & RS_MODE_OFF)) {
    return when_not_running(operation, bytes, length, amount);
  }
  /* Libraries below MPI have annotations too. */
  if (operation >= BEGIN_ANNOTATION && rs_here.guard) return 0;
  rs_thread *thread = rs_likely(rs_here.thread) ? rs_here.thread : rs_this_thread();
  region_tree *tree = tree_of(thread);
  rs_name name = name_in(operation, bytes, length, amount);
  if (operation == BEGIN || operation == BEGIN_ANNOTATION) begin(thread, tree, name);
  else if (operation == END || operation >= LEAVE) end(thread, tree, name, operation == END_ANNOTATION);
  else if (operation == ADD || operation == RESET) change_counter(tree, name, operation == ADD, amount);
  else if (operation == SUM || operation == MAX) give_value(tree, name, operation == MAX, amount);
  return name.hash;
}
