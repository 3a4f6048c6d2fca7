/* A Kokkos tool that a user has chosen. */
#include <stdio.h>

void kokkosp_push_profile_region(const char *name) { printf("own tool saw %s\n", name); }
