/* The tool that Kokkos and NVTX load, which turns their annotations into regions.
 *
 * It is a small library of its own, and regions/tool-offer.c tells them where it is. Were its entry points in the
 * probe, which is preloaded, they would take the place of those of a tool that the user has chosen. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#define RS_EXPORT __attribute__((visibility("default")))

#pragma GCC visibility push(hidden)

/* A range belongs to a `series`, such as an NVTX domain. Those of one series nest, but may overlap those of another.
 * Both functions give the number of ranges of the series that are open around this one; for an end without a begin, -1.
 */
int rs_begin_range(uint64_t series, const char *name);
int rs_end_range(uint64_t series);
/* Ends a series that has only one range, which another thread may have begun. */
void rs_end_range_anywhere(uint64_t series);

uint64_t rs_hash_text(const char *text);
/* A lasting copy of a text, or of what `convert` makes of it if that is not NULL. `convert` gives memory from malloc,
 * or NULL to keep the text as it is. Equal texts have one copy. Past a limit on different texts, the result is NULL. */
const char *rs_keep_text(const char *text, char *(*convert)(const char *));

#pragma GCC visibility pop
