/* The unwinder, which serves both the call paths of MPI calls and the stacks of samples.
 *
 * It follows the call frame information in each file's .eh_frame, so it needs no frame pointers. It takes no lock and
 * allocates nothing, so a signal handler may use it. It keeps track of three registers: the instruction pointer, the
 * stack pointer and the frame pointer. */
#pragma once
#include "base/process.h"

#pragma GCC visibility push(hidden)

/* ---- code.c: modules, and where their code is loaded ---- */

/* What the probe needs to know of a module, told by its file name. */
enum {
  RS_CODE_LIBC = 1,
  RS_CODE_PROBE = 2,
  RS_CODE_INTERPRETER = 4,
  RS_CODE_MPI4PY = 8,
  RS_CODE_OPENMP = 16,
  /* The library that the kernel puts into every process, to read clocks with. It has no file. */
  RS_CODE_KERNEL = 32,
};

/* A program, a library or one function of a script. A module stays known after it has been unloaded. */
typedef struct {
  /* The same in every process that has this module. */
  uint64_t hash;
  /* 0 until a recorded frame needs it. */
  rs_ref ref;
  uint32_t traits;
  /* What its record will hold. The name follows. */
  rs_module_record facts;
} rs_module;

/* By number. Number 0 stands for code outside any module. */
extern rs_module *rs_modules[];
/* The number of the module with these facts and this name, which is added if it is new; 0 if there are too many. */
uint32_t rs_add_module(const rs_module_record *facts, const char *name, uint32_t traits);

/* A place in the code: a module's number, and an offset in it or a line of a script. Unlike an address, a place
 * keeps its meaning when the module is unloaded. */
typedef uint64_t rs_place;
#define RS_PLACE(module, offset) ((rs_place)(module) << 32 | (uint32_t)(offset))
#define RS_MODULE_OF(place) ((uint32_t)((place) >> 32))

/* One loaded segment of code. */
typedef struct {
  rs_word start, end, bias;
  /* The file's .eh_frame_hdr, or NULL, and the eight bytes of it that give the size of its table. */
  const uint8_t *index;
  uint64_t index_mark;
  uint32_t module;
} rs_code;

/* Learns which files the loader has loaded and unloaded. It takes the loader's lock, so no signal handler may call it.
 * Gives whether there were any. */
bool rs_update_code(void);
/* Finds the segment that held an address at the last update. It fails during an update. */
bool rs_find_code(rs_word address, rs_code *found);
/* The traits of the module that holds an address, or 0. */
uint32_t rs_traits_at(rs_word address);
/* A module that is not on the calling thread's stack may be unloaded while its tables are read. So such a reading is
 * made between the first two of these, and dlclose between the others. No reading begins during a dlclose. */
bool rs_begin_reading_code(void);
void rs_end_reading_code(void);
void rs_begin_unloading(void);
void rs_end_unloading(void);
/* For a forked child, whose dlclose would otherwise wait for a thread that only its parent has. */
void rs_forget_code_readers(void);
/* Counts the updates that found a file unloaded. After each, an address may mean other code. */
extern uint32_t rs_unloads;
/* mpi4py's code, once an update has seen it. */
extern rs_word rs_mpi4py_start, rs_mpi4py_bytes;

/* ---- memory.c: reading memory that may not be there ---- */

/* Reads one aligned word, or fails. `memory` is the reader's own state. */
typedef bool rs_read(void *memory, rs_word address, rs_word *value);

/* For memory that is known to be there. */
static inline __attribute__((no_sanitize("address"))) bool rs_read_directly(void *memory, rs_word address,
                                                                            rs_word *value) {
  (void)memory;
  *value = *(const rs_word *)address;
  return true;
}

/* Has the kernel copy bytes of this process, so that a bad address is an error and not a crash. */
bool rs_copy_safely(void *to, rs_word from, size_t bytes);

enum { RS_COPIED_PAGE_BYTES = 4096 };
/* The state of `rs_read_safely`: a copy of the last page that it read, and how many more it may copy. */
typedef struct {
  rs_word start;
  unsigned copies_left;
  rs_word words[RS_COPIED_PAGE_BYTES / sizeof(rs_word)];
} rs_copied_page;
void rs_start_reading(rs_copied_page *page, unsigned most_copies);
rs_read rs_read_safely;

/* ---- rules.c: how to get from a frame to its caller's ---- */

enum {
  /* The module has call frame information for the address, of a form that the unwinder follows. */
  RS_RULE_KNOWN = 1 << 0,
  /* The frame has no caller: it is the entry point of the program or of a thread. */
  RS_RULE_ROOT = 1 << 1,
  /* The base is the frame pointer rather than the stack pointer. */
  RS_RULE_BASE_IS_FRAME = 1 << 2,
  /* The caller's stack pointer is stored at base + `stack_at`, rather than equal to that sum. */
  RS_RULE_STACK_IS_STORED = 1 << 3,
  /* The caller's frame pointer is stored at `frame_at`, or cannot be found. With neither, it is unchanged. */
  RS_RULE_FRAME_IS_STORED = 1 << 4,
  RS_RULE_FRAME_IS_LOST = 1 << 5,
  /* `frame_at` and `return_at` count from the base, rather than from the caller's stack pointer. */
  RS_RULE_FRAME_FROM_BASE = 1 << 6,
  RS_RULE_RETURN_FROM_BASE = 1 << 7,
  /* The return address is still in the link register. */
  RS_RULE_RETURN_IN_REGISTER = 1 << 8,
  /* The caller was interrupted by a signal. */
  RS_RULE_SIGNAL = 1 << 9,
};

typedef struct {
  rs_place place;
  /* The offset in the module at which the function starts, or 0 if that is unknown. */
  uint32_t function;
  int32_t stack_at, frame_at, return_at;
  uint32_t flags, traits;
} rs_rule;

/* The place at which the rule's function starts. */
RS_ALWAYS_INLINE rs_place rs_function_of(const rs_rule *rule) {
  return RS_PLACE(RS_MODULE_OF(rule->place), rule->function);
}

/* Finds the rule for the instruction that ends at `address`; false if that lies in no module. `untrusted` says that the
 * address may be garbage, or that its module may have been unloaded since the last update. */
bool rs_find_rule(rs_word address, bool untrusted, rs_rule *rule);

/* One frame of a stack. */
typedef struct {
  /* A return address. For an interrupted frame it is the address of the next instruction plus 1, which reads alike. */
  rs_word address, stack;
  /* The frame pointer is read only when a rule needs it: from `frame_slot`, or else it is `frame`; 0 if unknown. */
  rs_word frame_slot, frame;
  /* The link register of an interrupted frame, on processors that have one; else 0. */
  rs_word link;
  /* Of an interrupted frame on x86-64: %rbx, in which an assembly kernel may have saved the stack pointer. */
  rs_word saved_stack;
} rs_cursor;

/* Moves the cursor to the caller's frame, or fails and leaves it. The result depends on nothing but the cursor, the
 * rule and the words that are read, which is what stack signatures rest on. */
RS_ALWAYS_INLINE bool rs_step(rs_cursor *cursor, const rs_rule *rule, rs_read *read, void *memory) {
  uint32_t flags = rule->flags;
  if ((flags & (RS_RULE_KNOWN | RS_RULE_ROOT)) != RS_RULE_KNOWN) return false;
  rs_cursor next = *cursor;
  rs_word base = cursor->stack;
  if (flags & RS_RULE_BASE_IS_FRAME) {
    if (next.frame_slot && !read(memory, next.frame_slot, &next.frame)) return false;
    next.frame_slot = 0;
    base = next.frame;
    if (base < cursor->stack || base % sizeof(rs_word)) return false;
  }
  next.stack = base + rule->stack_at;
  if (flags & RS_RULE_STACK_IS_STORED && !read(memory, next.stack, &next.stack)) return false;
  /* Callers lie further up, except that a signal handler may run on a stack of its own. */
  if (next.stack % sizeof(rs_word) || (next.stack < cursor->stack + !cursor->link && !(flags & RS_RULE_SIGNAL)))
    return false;

  if (flags & RS_RULE_RETURN_IN_REGISTER) next.address = cursor->link;
  else if (!read(memory, (flags & RS_RULE_RETURN_FROM_BASE ? base : next.stack) + rule->return_at, &next.address))
    return false;
#ifdef __aarch64__
  /* Pointer authentication keeps a signature in the upper bits. */
  next.address &= (1ull << 48) - 1;
#endif
  if (!next.address) return false;
  if (flags & RS_RULE_SIGNAL) next.address++;
  if (flags & RS_RULE_FRAME_IS_STORED)
    next.frame_slot = (flags & RS_RULE_FRAME_FROM_BASE ? base : next.stack) + rule->frame_at;
  if (flags & RS_RULE_FRAME_IS_LOST) next.frame_slot = next.frame = 0;
  next.link = next.saved_stack = 0;
  *cursor = next;
  return true;
}

/* ---- search.c ---- */

/* Whether the frame is that of an assembly kernel which has moved the stack pointer unknown to its rule. */
bool rs_has_moved_stack(const rs_cursor *cursor, const rs_rule *rule);
/* Moves the cursor to its caller's frame where `rs_step` cannot, by searching the stack for a return address. */
bool rs_search_caller(rs_cursor *cursor, const rs_rule *rule, rs_copied_page *stack);

#pragma GCC visibility pop
