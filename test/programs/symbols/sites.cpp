// Prints the return address of each call of `mark`, as the program's own symbol table numbers it.
#include <cstdio>
#include <dlfcn.h>

__attribute__((noinline)) static void mark(const char *name) {
  Dl_info info;
  char *address = (char *)__builtin_return_address(0);
  dladdr(address, &info);
  printf("%s %ld\n", name, (long)(address - (char *)info.dli_fbase));
}

namespace grid {
__attribute__((always_inline)) inline void swap(int) {
  mark("inlined"); // in swap
}
__attribute__((noinline)) void step() {
  swap(1); // in step
}
} // namespace grid

__attribute__((noinline)) static void hidden() { mark("hidden"); }

extern "C" __attribute__((noinline)) void MPI_Send() { mark("wrapper"); }

int main() {
  grid::step();
  hidden();
  MPI_Send();
  mark("first"), mark("second"); // twice
  return CHANGE;
}
