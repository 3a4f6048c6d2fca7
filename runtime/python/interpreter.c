/* Finds the interpreter and its threads, and notices when its code objects die. */
#include <stdio.h>

#include "base/symbols.h"
#include "python/python.h"
#include "store/store.h"

static const rs_python_layout layouts[] = {
    {9, 24, 0, 24, 32, 104, 0, 104, 112, 40, 120, 176},  {10, 24, 0, 24, 32, 96, 0, 104, 112, 40, 120, 176},
    {11, 56, 8, 48, 32, 56, 69, 112, 128, 72, 136, 184}, {12, 56, 0, 8, 0, 56, 70, 112, 128, 68, 136, 192},
    {13, 72, 0, 8, 0, 56, 70, 112, 128, 68, 136, 200},   {14, 72, 0, 8, 0, 56, 74, 112, 128, 68, 136, 208},
};
/* In a type object, and in a thread state. The thread's id lies in the first bytes of its state in every version. */
enum { TYPE_BYTES = 32, TYPE_DEALLOC = 48, STATE_NEXT = 8, STATE_SEARCHED_BYTES = 200, MOST_STATES = 1024 };

struct rs_python rs_python;

static struct {
  int (*is_initialised)(void);
  void *(*this_thread)(void), *(*main_interpreter)(void), *(*first_thread)(void *interpreter);
  void (*free_code)(void *code);
} api;

/* The address of a freed code object is soon used for another, as with each `exec`. Comparing their contents on
 * every call would be too slow. So the destructor of code objects is wrapped, and checks whether `rs_python_keep`
 * may have been given the object. */
enum { KEPT_BITS = 14 };
static bool kept[1 << KEPT_BITS];

static bool *kept_flag(rs_word code) { return &kept[code * RS_GOLDEN >> (64 - KEPT_BITS)]; }

void rs_python_keep(rs_word code) { __atomic_store_n(kept_flag(code), true, __ATOMIC_SEQ_CST); }

static void free_code(void *code) {
  if (__atomic_load_n(kept_flag((rs_word)code), __ATOMIC_SEQ_CST) && !(rs_modes & RS_MODE_OFF)) {
    if (rs_python.before_code_dies) rs_python.before_code_dies();
    __atomic_store_n(kept_flag((rs_word)code), false, __ATOMIC_SEQ_CST);
    __atomic_fetch_add(&rs_python.epoch, 1, __ATOMIC_SEQ_CST);
  }
  api.free_code(code);
}

#define FIND(field, name) (*(void **)&field = rs_find_symbol(name))

/* NULL for PyPy, a build without the lock or a version that is not in the table. */
static const rs_python_layout *find_layout(const char *version) {
  int minor;
  if (sscanf(version, "3.%d", &minor) != 1 || !(rs_python.code_type = (rs_word)rs_find_symbol("PyCode_Type")) ||
      !FIND(api.this_thread, "PyGILState_GetThisThreadState") || !FIND(api.is_initialised, "Py_IsInitialized") ||
      !FIND(api.main_interpreter, "PyInterpreterState_Main") ||
      !FIND(api.first_thread, "PyInterpreterState_ThreadHead"))
    return NULL;
  for (const rs_python_layout *row = layouts; row < layouts + sizeof layouts / sizeof *layouts; row++)
    if (row->minor == minor && row->code_bytes == *(ptrdiff_t *)(rs_python.code_type + TYPE_BYTES)) return row;
  return NULL;
}

bool rs_python_attach(void) {
  static bool tried;
  const char *(*version)(void);
  if (tried || !FIND(version, "Py_GetVersion") || __atomic_exchange_n(&tried, true, __ATOMIC_ACQ_REL))
    return rs_python.layout;
  const rs_python_layout *layout = find_layout(version());
  if (!layout) {
    static const char warning[] =
        "Stacks show the interpreter's C frames, since Python lines need CPython 3.9 to 3.14 in a build with the "
        "global interpreter lock.";
    rs_add_text(RS_TOPIC_WARNING, warning, sizeof warning - 1);
    return false;
  }
  rs_rule rule;
  if (rs_find_rule((rs_word)rs_find_symbol("_PyEval_EvalFrameDefault") + 1, false, &rule))
    rs_python.evaluator = rs_function_of(&rule);
  __typeof__(api.free_code) *destructor = (void *)(rs_python.code_type + TYPE_DEALLOC);
  api.free_code = *destructor;
  __atomic_store_n(destructor, free_code, __ATOMIC_RELEASE);
  __atomic_store_n(&rs_python.layout, layout, __ATOMIC_RELEASE);
  return true;
}

/* mpi4py makes its last calls after the interpreter has gone. */
static bool is_running(void) { return __atomic_load_n(&rs_python.layout, __ATOMIC_ACQUIRE) && api.is_initialised(); }

rs_word rs_python_own_state(void) { return is_running() ? (rs_word)api.this_thread() : 0; }

rs_word rs_python_state_of(pthread_t thread, rs_copied_page *page) {
  void *interpreter = thread && is_running() ? api.main_interpreter() : NULL;
  rs_word state = interpreter ? (rs_word)api.first_thread(interpreter) : 0;
  for (int walked = 0; state && walked < MOST_STATES; walked++) {
    for (int at = 0; at < STATE_SEARCHED_BYTES; at += sizeof(rs_word))
      if (rs_python_field(state + at, 8, rs_read_safely, page) == (rs_word)thread) return state;
    state = rs_python_field(state + STATE_NEXT, 8, rs_read_safely, page);
  }
  return 0;
}
