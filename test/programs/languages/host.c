#include <dlfcn.h>

int main(int argc, char **argv) {
  void *plugin = dlopen(argv[argc - 1], RTLD_NOW | RTLD_LOCAL);
  ((void (*)(void))dlsym(plugin, "plugin_run"))();
  return dlclose(plugin);
}
