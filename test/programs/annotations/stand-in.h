/* Loads an NVTX tool and calls it as NVIDIA's header does, for machines without that header. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <wchar.h>

typedef uint64_t nvtxRangeId_t;
typedef void *nvtxDomainHandle_t;
typedef struct {
  uint16_t version, size;
  uint32_t others[7], messageType;
  union {
    void *registered;
  } message;
} nvtxEventAttributes_t;

static void *functions[6][16], **tables[6][16];

static int table_of(int module, void ****table, unsigned *size) {
  for (int id = 1; id < 16; id++) tables[module][id] = &functions[module][id];
  *table = tables[module];
  *size = 16;
  return 1;
}

static const void *export_table(uint32_t id) {
  static const struct {
    size_t bytes;
    void *table_of;
  } callbacks = {sizeof callbacks, table_of};
  return id == 1 ? &callbacks : NULL;
}

static long no_tool() { return -2; }

static long (*function(int module, int id))() {
  static int asked;
  const char *path = asked++ ? NULL : getenv("NVTX_INJECTION64_PATH");
  if (path) ((int (*)(void *))dlsym(dlopen(path, RTLD_LAZY), "InitializeInjectionNvtx2"))(export_table);
  return functions[module][id] ? functions[module][id] : no_tool;
}

#define nvtxRangeStartA function(1, 5)
#define nvtxRangeEnd function(1, 7)
#define nvtxRangePushA (int)function(1, 9)
#define nvtxRangePushW (int)function(1, 10)
#define nvtxRangePop (int)function(1, 11)
#define nvtxDomainRangePushEx function(5, 4)
#define nvtxDomainRangePop function(5, 5)
#define nvtxDomainRegisterStringA (void *)function(5, 10)
#define nvtxDomainCreateA (void *)function(5, 12)
