/* With -DPLUGIN, a library that marks a region. Without, a program that loads it, calls it and unloads it, twice. */
#include <rankscope.h>

#ifdef PLUGIN
__attribute__((visibility("default"))) void work(void) {
  rankscope_begin("plug-in");
  rankscope_end("plug-in");
}
#else
#include <dlfcn.h>
#include <mpi.h>

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  rankscope_begin("host");
  for (int round = 0; round < 2; round++) {
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    ((void (*)(void))dlsym(library, "work"))();
    dlclose(library);
  }
  rankscope_end("host");
  MPI_Finalize();
  return 0;
}
#endif
