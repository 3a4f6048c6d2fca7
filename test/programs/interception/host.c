/* Runs the plug-in argv[1]. With "deepbind" it prefers its own libraries, and with "again" it is first unloaded once.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
  const char *how = argc > 2 ? argv[2] : "";
  int flags = RTLD_LAZY | RTLD_LOCAL | (strcmp(how, "deepbind") ? 0 : RTLD_DEEPBIND);
  if (!strcmp(how, "again")) dlclose(dlopen(argv[1], flags));
  void *plugin = dlopen(argv[1], flags);
  if (!plugin) return puts(dlerror()), 1;
  return ((int (*)(void))dlsym(plugin, "solve"))();
}
