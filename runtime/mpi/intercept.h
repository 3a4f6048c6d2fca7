/* What library.c, which chooses the MPI library, asks of redirect.c, which puts the wrappers in front of it. */
#pragma once
#include "mpi/library.h"

#pragma GCC visibility push(hidden)

/* The wrapper for `rs_facts[id].names[name]`. The generated table is sorted by those names. */
typedef struct {
  void *code;
  uint16_t id, name;
} rs_wrapper;
extern const rs_wrapper rs_wrappers[];
extern const size_t rs_wrapper_count;

/* Whether the file is an MPI library. Every MPI has PMPI_Wtime, and a serial stand-in for MPI has no PMPI_ names. */
RS_ALWAYS_INLINE bool rs_is_mpi_library(const rs_elf *file) { return rs_elf_symbol(file, "PMPI_Wtime"); }
/* Whether the file defines MPI functions in terms of those of another file, as Fortran bindings and PMPI tools do. */
bool rs_is_mpi_layer(const rs_elf *file);

/* Makes every reference to a function of `library` or of a layer, present or future, lead to its wrapper. With
 * `only_lifecycle`, this is done only for MPI_Init and its like. It may be called again after more has been loaded.
 * Returns false, with errno, if the system does not let a table be changed. */
bool rs_redirect_mpi(const rs_elf *library, bool only_lifecycle);
/* Makes future references to one symbol of a file lead to `code`. */
void rs_redirect_symbol(const rs_elf *file, Elf64_Sym *symbol, void *code);

#pragma GCC visibility pop
