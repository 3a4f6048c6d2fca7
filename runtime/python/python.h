/* CPython's frames, read straight from its structures.
 *
 * MPI bindings give up the interpreter's lock around their calls, and a sample may interrupt the interpreter anywhere.
 * So nothing here takes that lock or calls a function that needs it. During an MPI call the thread's own frames stand
 * still and are read directly. A sample may find one half built, and reads through the kernel. */
#pragma once
#include <pthread.h>

#include "unwind/unwind.h"

#pragma GCC visibility push(hidden)

/* Offsets in CPython's structures, for 64-bit builds that have the interpreter's lock. 0 where a version has none. */
typedef struct {
  int minor;
  /* In the thread state: its innermost frame, or (3.11 and 3.12) a structure that holds it at `cframe_frame`. */
  int state_frame, cframe_frame;
  /* In a frame. `owner` tells the interpreter's own frames from the program's. */
  int previous, code, instruction, owner;
  /* In a code object. Its size checks this row against the interpreter, and from 3.11 is where instructions start. */
  int file, function, first_line, line_table, code_bytes;
} rs_python_layout;

extern struct rs_python {
  /* NULL until `rs_python_attach` has succeeded. */
  const rs_python_layout *layout;
  rs_word code_type;
  /* Where the C function starts that runs Python frames. */
  rs_place evaluator;
  /* Grows when a code object dies that `rs_python_keep` was given, since its address may then mean another. */
  uint64_t epoch;
  /* If set, this is called first, while that code object can still be read. */
  void (*before_code_dies)(void);
} rs_python;

/* Starts to follow Python's frames if the process has a CPython of a known version, and says whether it has. */
bool rs_python_attach(void);
/* The interpreter's state of the calling thread, or 0. A signal handler may call this. */
rs_word rs_python_own_state(void);
/* The same for another thread. */
rs_word rs_python_state_of(pthread_t thread, rs_copied_page *page);
/* Notes that the address of this code object is in use as a key, so that `epoch` grows when the object is freed. */
void rs_python_keep(rs_word code);
/* The function and line of an instruction. It is 0 for frames that tell the user nothing, such as those of the
 * import system and of mpi4py, and for an address that holds no live code object. */
rs_place rs_python_place(rs_word code, uint32_t instruction, rs_read *read, void *memory);

/* The `bytes` at an offset that is a multiple of their number, or 0 if they cannot be read. */
RS_ALWAYS_INLINE rs_word rs_python_field(rs_word address, unsigned bytes, rs_read *read, void *memory) {
  rs_word word;
  if (!read(memory, address & -sizeof word, &word)) return 0;
  return bytes == sizeof word ? word : word >> address % sizeof word * 8 & ((1ull << 8 * bytes) - 1);
}

RS_ALWAYS_INLINE rs_word rs_python_innermost(rs_word state, rs_read *read, void *memory) {
  const rs_python_layout *at = rs_python.layout;
  rs_word frame = state ? rs_python_field(state + at->state_frame, 8, read, memory) : 0;
  return frame && (at->minor == 11 || at->minor == 12) ? rs_python_field(frame + at->cframe_frame, 8, read, memory)
                                                       : frame;
}

typedef struct {
  /* 0 for a frame of the interpreter's own. */
  rs_word code;
  /* Bytes into the code's instructions. */
  uint32_t instruction;
  /* C called this frame, so the frames further out belong to an outer call of the evaluator. */
  bool called_from_c;
} rs_python_frame;

/* Reads the frame at `*address`, and replaces that by the address of its caller's, or 0. */
RS_ALWAYS_INLINE rs_python_frame rs_python_next(rs_word *address, rs_read *read, void *memory) {
  enum { FIRST_INTERPRETER_OWNER = 3, IS_ENTRY_IN_3_11 = 68 };
  const rs_python_layout *at = rs_python.layout;
  rs_word frame = *address;
  *address = rs_python_field(frame + at->previous, 8, read, memory);
  if (at->owner && rs_python_field(frame + at->owner, 1, read, memory) >= FIRST_INTERPRETER_OWNER)
    return (rs_python_frame){.called_from_c = true};
  /* From 3.14 the lowest bit of a reference is a tag. */
  rs_word code = rs_python_field(frame + at->code, 8, read, memory) & ~(rs_word)1;
  /* Up to 3.9 this is an offset, in 3.10 an index, and later the low half of a pointer. */
  uint32_t instruction = rs_python_field(frame + at->instruction, 4, read, memory);
  if (at->minor <= 10) return (rs_python_frame){code, instruction * (at->minor == 10 ? 2 : 1), true};
  bool called_from_c = at->minor == 11 && rs_python_field(frame + IS_ENTRY_IN_3_11, 1, read, memory);
  return (rs_python_frame){code, instruction - code - at->code_bytes, called_from_c};
}

#pragma GCC visibility pop
