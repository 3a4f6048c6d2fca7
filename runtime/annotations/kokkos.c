/* The entry points of a Kokkos tool, for its regions and kernels. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "annotations/annotations.h"

/* Series of ranges. Those of NVTX have other numbers. */
enum { REGIONS = 2, KERNELS = 4 };

/* The C++ library is there wherever Kokkos is, but a program may have linked it statically. */
RS_EXPORT char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status) __attribute__((weak));

/* Before version 4.5, a kernel without a label is named by the mangled type of its functor, or by `functor/tag`. */
static char *demangle(const char *name) {
  const char *tag = strchr(name, '/');
  char *mangled = strndup(name, strcspn(name, "/")), *whole = NULL;
  char *functor = mangled ? __cxa_demangle(mangled, NULL, NULL, NULL) : NULL;
  char *plain_tag = functor && tag ? __cxa_demangle(tag + 1, NULL, NULL, NULL) : NULL;
  free(mangled);
  if (!tag || !functor) return functor;
  if (asprintf(&whole, "%s/%s", functor, plain_tag ? plain_tag : tag + 1) < 0) whole = NULL;
  free(functor);
  free(plain_tag);
  return whole;
}

static void begin_kernel(const char *name, uint32_t device, uint64_t *id) {
  (void)device;
  *id = 0;
  bool may_be_mangled = __cxa_demangle && name[0] && strchr("NZ123456789", name[0]);
  const char *plain = may_be_mangled ? rs_keep_text(name, demangle) : NULL;
  rs_begin_range(KERNELS, plain ? plain : name);
}

static void end_kernel(uint64_t id) {
  (void)id;
  rs_end_range(KERNELS);
}

#define KERNEL(kind)                                                                                       \
  RS_EXPORT __typeof__(begin_kernel) kokkosp_begin_parallel_##kind __attribute__((alias("begin_kernel"))); \
  RS_EXPORT __typeof__(end_kernel) kokkosp_end_parallel_##kind __attribute__((alias("end_kernel")))
KERNEL(for);
KERNEL(reduce);
KERNEL(scan);

RS_EXPORT void kokkosp_push_profile_region(const char *name) { rs_begin_range(REGIONS, name); }

RS_EXPORT void kokkosp_pop_profile_region(void) { rs_end_range(REGIONS); }

/* Otherwise Kokkos would wait for the device before and after each kernel, which changes the job. */
RS_EXPORT void kokkosp_request_tool_settings(uint32_t settings, bool *requires_global_fencing) {
  if (settings > 0) *requires_global_fencing = false;
}
