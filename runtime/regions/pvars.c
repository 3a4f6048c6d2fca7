/* Records the MPI library's own performance variables (MPI_T) as counters. */
#include <stdio.h>
#include <stdlib.h>

#include "regions/names.h"

#define TOOL_FUNCTIONS(X) \
  X(init_thread)          \
  X(finalize)             \
  X(pvar_get_num)         \
  X(pvar_get_info) X(pvar_session_create) X(pvar_session_free) X(pvar_handle_alloc) X(pvar_start) X(pvar_read)
#define TOOL_FIELD(name) __typeof__(&MPI_T_##name) name;
#ifdef RS_STATIC
#define TOOL_FIND(name) &&(tool.name = PMPI_T_##name)
#else
#define TOOL_FIND(name) &&(*(void **)&tool.name = rs_library_symbol("PMPI_T_" #name))
#endif
static struct { TOOL_FUNCTIONS(TOOL_FIELD) } tool;

typedef struct {
  char name[RS_MOST_NAME_BYTES + 1], description[256];
  int class, binding, continuous;
  MPI_Datatype type;
} facts;

typedef struct {
  MPI_T_pvar_handle handle;
  MPI_Datatype type;
  /* One element for each peer or the like. The counter follows their sum. */
  int elements;
  uint64_t *buffer;
  /* A running count, of which only the growth while recording is the program's. */
  bool cumulative;
  int64_t last;
  rs_user_counter_record *counter;
} variable;

enum { MOST_VARIABLES = 32 };
static variable variables[MOST_VARIABLES];
static int followed;
static MPI_T_pvar_session session;
static bool started, busy, uses_psm2;

static void warn(const char *name, const char *reason) {
  char text[512];
  snprintf(text, sizeof text, "The MPI_T variable \"%.255s\" was not recorded: %s.", name, reason);
  rs_add_text(RS_TOPIC_WARNING, text, strlen(text));
}

static bool describe(int index, facts *about) {
  int name_capacity = sizeof about->name, description_capacity = sizeof about->description, unused;
  MPI_T_enum values;
  about->description[0] = 0;
  return tool.pvar_get_info(index, about->name, &name_capacity, &unused, &about->class, &about->type, &values,
                            about->description, &description_capacity, &about->binding, &unused, &about->continuous,
                            &unused) == MPI_SUCCESS;
}

static bool is_mapped(const char *file) {
  char line[512];
  FILE *maps = fopen("/proc/self/maps", "re");
  bool found = false;
  while (maps && !found && fgets(line, sizeof line, maps)) found = strstr(line, file);
  if (maps) fclose(maps);
  return found;
}

/* Why a variable cannot be followed, or NULL. */
static const char *obstacle(const facts *about) {
  if (about->binding != MPI_T_BIND_NO_OBJECT && about->binding != MPI_T_BIND_MPI_COMM) {
    return "it belongs to an object other than a communicator";
  }
  if (about->type == MPI_CHAR) return "it is no number";
  /* Open MPI 4 lists these everywhere, and crashes on them unless that layer carries the messages. */
  if (!strncmp(about->name, "mtl_psm2_", 9) && !uses_psm2) return "the job does not run on Open MPI's psm2 layer";
  return NULL;
}

static bool read_sum(const variable *of, int64_t *sum) {
  if (tool.pvar_read(session, of->handle, of->buffer) != MPI_SUCCESS) return false;
  uint64_t total = 0;
  for (int at = 0; at < of->elements; at++) {
    if (of->type == MPI_DOUBLE) total += (int64_t)(((double *)of->buffer)[at] * 1e6);
    else if (of->type == MPI_INT) total += ((int *)of->buffer)[at];
    else if (of->type == MPI_UNSIGNED) total += ((unsigned *)of->buffer)[at];
    else total += of->buffer[at];
  }
  *sum = total;
  return true;
}

static const char *follow(int index, const facts *about) {
  if (followed == MOST_VARIABLES) return "at most 32 can be";
  variable *made = &variables[followed];
  MPI_Comm world = MPI_COMM_WORLD;
  if (tool.pvar_handle_alloc(session, index, &world, &made->handle, &made->elements) != MPI_SUCCESS ||
      (!about->continuous && tool.pvar_start(session, made->handle) != MPI_SUCCESS) ||
      !(made->buffer = rs_try_allocate((made->elements + 1) * sizeof *made->buffer))) {
    return "the library refused it";
  }
  made->type = about->type;
  made->cumulative = about->class == MPI_T_PVAR_CLASS_COUNTER || about->class == MPI_T_PVAR_CLASS_AGGREGATE ||
                     about->class == MPI_T_PVAR_CLASS_TIMER;
  if (made->cumulative && !read_sum(made, &made->last)) return "the library refused it";
  rs_name name = rs_name_of(about->name, strlen(about->name));
  if (!(made->counter = rs_find_user_counter(&name, true))) return "the rank has too many counters";
  made->counter->fractional = about->type == MPI_DOUBLE;
  followed++;
  return NULL;
}

static void follow_named(const char *name, int count) {
  facts about;
  int index = 0;
  while (index < count && !(describe(index, &about) && !strcmp(about.name, name))) index++;
  const char *reason = index < count ? obstacle(&about) : "this MPI has none of that name; try `--pvars list`";
  if (reason || (reason = follow(index, &about))) warn(name, reason);
}

static void list(int count) {
  facts about;
  int listed = 0;
  for (int index = 0; index < count; index++) {
    if (!describe(index, &about) || obstacle(&about)) continue;
    rs_say("pvar %s: %s", about.name, about.description);
    listed++;
  }
  if (!listed) rs_say("this MPI has no MPI_T performance variables that can be recorded.");
}

/* Open MPI takes the thread level given to MPI_T as the program's too, so it must be the program's own. */
static bool open_session(int *count) {
  int level = MPI_THREAD_SINGLE, provided;
  if (!(true TOOL_FUNCTIONS(TOOL_FIND))) return false;
  /* Ask now, since starting MPI_T loads every layer. */
  uses_psm2 = is_mapped("/mca_mtl_psm2.so") && is_mapped("/dev/hfi1");
  RS_PMPI(Query_thread)(&level);
  started = tool.init_thread(level, &provided) == MPI_SUCCESS;
  return started && tool.pvar_get_num(count) == MPI_SUCCESS && tool.pvar_session_create(&session) == MPI_SUCCESS;
}

void rs_pvars_start(void) {
  const char *setting = rs_setting("RANKSCOPE_PVARS");
  int count, has_world = 0;
  if (!setting) return;
  RS_PMPI(Initialized)(&has_world);
  if (!has_world || !open_session(&count)) {
    warn(setting, has_world ? "MPI_T could not be started" : "the program uses sessions without MPI_Init");
    return;
  }
  char *names = strdup(setting), *rest = names;
  for (const char *name; (name = strsep(&rest, ","));) {
    const char *first = names;
    while (strcmp(first, name)) first += strlen(first) + 1;
    if (first != name || !*name) continue;
    if (strcmp(name, "list")) follow_named(name, count);
    else if (rs_process->rank == 0) list(count);
  }
  free(names);
  if (followed) rs_set_modes(RS_MODE_PVARS, true);
}

/* If another thread is reading the variables just now, this one does not read them again. */
void rs_pvars_sample(rs_thread *thread) {
  static rs_ticks paused_ticks;
  (void)thread;
  if (__atomic_test_and_set(&busy, __ATOMIC_ACQUIRE)) return;
  bool resumed = paused_ticks != rs_process->paused_ticks;
  paused_ticks = rs_process->paused_ticks;
  for (variable *each = variables; each < variables + followed; each++) {
    int64_t sum;
    if (!read_sum(each, &sum)) continue;
    if (!(resumed && each->cumulative)) rs_user_counter_add(each->counter, sum - each->last);
    each->last = sum;
  }
  __atomic_clear(&busy, __ATOMIC_RELEASE);
}

/* Before Finalize, after which Open MPI 4 crashes in MPI_T_finalize. */
void rs_pvars_finish(void) {
  if (!started) return;
  if (rs_is_recording()) rs_pvars_sample(NULL);
  rs_set_modes(RS_MODE_PVARS, false);
  followed = 0;
  if (session) tool.pvar_session_free(&session);
  tool.finalize();
  started = false;
}
