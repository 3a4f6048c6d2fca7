/* From a stack to a call path. */
#pragma once
#include "stacks/signature.h"

#pragma GCC visibility push(hidden)

/* Stands for any frame once the limit on paths is reached. */
#define RS_OVERFLOW_FRAME UINT32_MAX
/* Keeps the hash of a record, for those of the paths that lead through it. Needs the lock. */
void rs_note_hash(rs_ref ref, uint64_t hash);
/* The node for a place in a module, reached from the node `caller` (0 for the outermost). */
rs_ref rs_frame(rs_ref caller, rs_ref module, uint32_t offset);
/* The same for a return address. */
rs_ref rs_native_frame(rs_ref caller, rs_word address);
/* Whether an address lies in the C library. */
bool rs_is_libc(rs_word address);
/* Whether an address lies in mpi4py. */
bool rs_is_python(rs_word address);
/* mpi4py's code, once a call has come from it. */
extern rs_word rs_mpi4py_start, rs_mpi4py_bytes;
/* The module for the frames of one function in a script. */
rs_ref rs_source_module(const char *file, const char *function);
rs_site *rs_site_at(rs_thread *thread, unsigned id, rs_ref frame);
/* The path with the same function and region, but no frames. */
rs_ref rs_overflow_path(rs_ref path);
/* Counts the calls of dlclose, after each of which an address may mean other code. */
extern uint32_t rs_unloads;

/* Whether the stack shows that the wrapper which set this guard is no longer on it. */
bool rs_was_unwound(rs_word guard);
extern const rs_stack rs_no_stack;
/* Also sets `thread->stack`. */
rs_site *rs_find_site(rs_thread *thread, unsigned id, const rs_caller *caller);
/* Sets up the stack caches of a new thread. */
void rs_stacks_prepare(rs_thread *thread);

/* Whether calls from this library are to be placed on Python lines. */
bool rs_python_owns(const char *module_path);
/* The node of the thread's innermost Python frame, or `native`. */
rs_ref rs_python_frame(rs_thread *thread, rs_ref native);

#pragma GCC visibility pop
