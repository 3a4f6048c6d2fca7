/* What the wrappers of Init, Finalize and Abort do to start and stop the other folders. */
#pragma once
#include "threads/threads.h"

#pragma GCC visibility push(hidden)

void rs_before_init(void);
/* `session` is NULL for Init, and else points to the new MPI_Session. */
void rs_after_init(const void *session);
void rs_before_finalize(void);
void rs_after_finalize(void);
void rs_before_abort(int code);

#pragma GCC visibility pop
