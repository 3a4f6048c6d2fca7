/* Preloaded under MPICH: gives up the CPU whenever its network layer found nothing to do. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>

unsigned ucp_worker_progress(void *worker) {
  static unsigned (*next)(void *);
  if (!next) next = dlsym(RTLD_NEXT, "ucp_worker_progress");
  if (!next) next = dlsym(dlopen("libucp.so.0", RTLD_NOW | RTLD_NOLOAD), "ucp_worker_progress");
  unsigned events = next(worker);
  if (!events) sched_yield();
  return events;
}
