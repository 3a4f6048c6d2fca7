/* Reading and writing files without the program noticing, and telling the user when that fails. */
#pragma once
#include <sys/syscall.h>
#include <sys/types.h>

#include "base/base.h"

/* Older headers lack it. Linux 5.9 has it, under this number on every architecture. */
#ifndef SYS_close_range
#define SYS_close_range 436
#endif

#pragma GCC visibility push(hidden)

/* Like `snprintf`, for a `path` with space for PATH_MAX bytes. Gives `path`. */
char *rs_format_path(char *path, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Reads the start of a file and ends it with a NUL. Gives the number of bytes read, which is 0 on any failure. */
size_t rs_read_file(const char *path, char *text, size_t size);
/* Like `open` with O_CREAT, but it follows no link, and at a site the umask cannot keep the operators from reading. */
int rs_create_file(const char *path, int flags);
/* The same for a folder. It is no failure if the folder is there already. */
bool rs_create_folder(const char *path);
/* Writes all bytes, or gives false with errno. A closed pipe or a limit on file size raises no signal. */
bool rs_write_all(int file, const void *bytes, size_t length);
/* Gives false with errno if a file of this size would pass the limit, which would raise SIGXFSZ. */
bool rs_may_grow_to(uint64_t bytes);

/* The descriptors that the probe keeps open while the program runs. */
enum rs_kept { RS_KEPT_HOST_FILE, RS_KEPT_TRACE_FILE, RS_KEPT_COPIER, RS_KEPT_COUNT };
/* Moves a descriptor to a high number, so that the program's own get the numbers that they would have got without the
 * probe. It replaces the one that was kept for this purpose; -1 only closes that. Gives the new number. */
int rs_keep_descriptor(enum rs_kept purpose, int descriptor);
/* Gives -1 if there is none, or if the program has closed it, even if its number is in use again. */
int rs_kept_descriptor(enum rs_kept purpose);
void rs_close_kept_descriptors(void);

enum rs_output { RS_OUTPUT_PROFILE = 1, RS_OUTPUT_TRACE = 2 };
/* Prints what could not be written, why, what follows from that, and the cure: once on each host for each output. */
void rs_report_failure(enum rs_output output, const char *path, int error, const char *consequence);

#pragma GCC visibility pop
