// Two devices, their primary contexts, and each thread's stack of current contexts.
#include "stand_in.h"
#include <pthread.h>

enum {
  CONCURRENT_MANAGED_ACCESS = 89,
  VIRTUAL_MEMORY_SUPPORTED = 102,
  FILE_DESCRIPTOR_SUPPORTED = 103,
  DEEPEST = 64
};

bool initialized, forked;
static Context contexts[DEVICES] = {{.id = 0}, {.id = 1}};
static Context *visible[DEVICES];
static int count;
static __thread Context *stack[DEEPEST];
static __thread int depth;

#define REQUIRE_DEVICE(device)                                                                     \
  REQUIRE((device) >= 0 && (device) < count, INVALID_DEVICE, "no such device")

Context *current(void) { return depth ? stack[depth - 1] : NULL; }

// Returns the context of a device by this process's number for it, or NULL.
Context *context_of(int device) { return device >= 0 && device < count ? visible[device] : NULL; }

// Returns this process's number for a device, or -1 if it does not see it.
int ordinal_of(int id) {
  for (int device = 0; device < count; device++)
    if (visible[device]->id == id)
      return device;
  return -1;
}

bool is_context(const Context *context) {
  return (context == &contexts[0] || context == &contexts[1]) && context->retained;
}

uint64_t capacity(void) { return setting("CUDA_STAND_IN_MEMORY", 8ULL << 30); }

bool peers_possible(void) { return setting("CUDA_STAND_IN_PEERS", 1); }

// Only the codes that callers outside the JVM are tested with.
Result cuGetErrorName(Result code, const char **name) {
  *name = code == INVALID_VALUE     ? "CUDA_ERROR_INVALID_VALUE"
          : code == OUT_OF_MEMORY   ? "CUDA_ERROR_OUT_OF_MEMORY"
          : code == NO_DEVICE       ? "CUDA_ERROR_NO_DEVICE"
          : code == ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS"
          : code == NOT_SUPPORTED   ? "CUDA_ERROR_NOT_SUPPORTED"
                                    : NULL;
  return *name ? SUCCESS : INVALID_VALUE;
}

Result cuDriverGetVersion(int *version) {
  ENTER(NOTHING);
  *version = (int)setting("CUDA_STAND_IN_VERSION", 12000);
  return SUCCESS;
}

static void before_fork(void) { lock(); }

static void after_fork(void) { unlock(NULL); }

// NVIDIA's driver is of no use in the child of a process that has started it.
static void after_fork_in_child(void) {
  forked = true;
  after_fork();
}

Result cuInit(unsigned flags) {
  ENTER(NOTHING);
  REQUIRE(!flags, INVALID_VALUE, "flags must be 0");
  if (initialized)
    return SUCCESS;
  const char *list = getenv("CUDA_VISIBLE_DEVICES");
  count = 0; // As with NVIDIA's driver, the list ends at the first entry that names no device.
  for (list = list ? list : "0,1"; count < DEVICES && (*list == '0' || *list == '1'); list += 2) {
    visible[count++] = &contexts[*list - '0'];
    if (list[1] != ',')
      break;
  }
  if (!count)
    return NO_DEVICE;
  initialized = open_heap() && !pthread_atfork(before_fork, after_fork, after_fork_in_child);
  return initialized ? SUCCESS : OUT_OF_MEMORY;
}

// Its error is how a library learns, with no effect, whether the process uses CUDA yet.
Result cuDeviceGetCount(int *result) {
  ENTER(NOTHING);
  if (!initialized)
    return NOT_INITIALIZED;
  *result = count;
  return SUCCESS;
}

Result cuDeviceGet(int *device, int ordinal) {
  ENTER(DRIVER);
  REQUIRE_DEVICE(ordinal);
  *device = ordinal;
  return SUCCESS;
}

Result cuDeviceGetName(char *name, int size, int device) {
  ENTER(DRIVER);
  REQUIRE_DEVICE(device);
  snprintf(name, size, "Stand-in GPU %c", 'A' + visible[device]->id);
  return SUCCESS;
}

// a0a1a2a3-a4a5-a6a7-a8a9-aaabacadaeaf for device 0, and b0b1b2b3-... for device 1.
Result cuDeviceGetUuid_v2(unsigned char uuid[16], int device) {
  ENTER(DRIVER);
  REQUIRE_DEVICE(device);
  for (int i = 0; i < 16; i++)
    uuid[i] = 0xA0 + 16 * visible[device]->id + i;
  return SUCCESS;
}

Result cuDeviceTotalMem_v2(size_t *bytes, int device) {
  ENTER(DRIVER);
  REQUIRE_DEVICE(device);
  *bytes = capacity();
  return SUCCESS;
}

Result cuDeviceGetAttribute(int *value, int attribute, int device) {
  ENTER(DRIVER);
  REQUIRE_DEVICE(device);
  bool ipc = attribute == VIRTUAL_MEMORY_SUPPORTED || attribute == FILE_DESCRIPTOR_SUPPORTED;
  REQUIRE(ipc || attribute == CONCURRENT_MANAGED_ACCESS, NOT_SUPPORTED,
          "the stand-in lacks this attribute");
  *value = (int)setting(ipc ? "CUDA_STAND_IN_IPC" : "CUDA_STAND_IN_CONCURRENT", 1);
  return SUCCESS;
}

Result cuDeviceCanAccessPeer(int *can, int device, int peer) {
  ENTER(DRIVER);
  REQUIRE_DEVICE(device);
  REQUIRE_DEVICE(peer);
  *can = device != peer && peers_possible();
  return SUCCESS;
}

Result cuDevicePrimaryCtxRetain(Context **context, int device) {
  ENTER(DRIVER);
  REQUIRE_DEVICE(device);
  *context = visible[device];
  (*context)->retained = true;
  return SUCCESS;
}

Result cuCtxPushCurrent_v2(Context *context) {
  ENTER(DRIVER);
  REQUIRE(is_context(context), INVALID_CONTEXT, "not a context");
  REQUIRE(depth < DEEPEST, INVALID_VALUE, "contexts are pushed and never popped");
  stack[depth++] = context;
  return SUCCESS;
}

Result cuCtxPopCurrent_v2(Context **context) {
  ENTER(CONTEXT);
  if (context)
    *context = current();
  depth--;
  return SUCCESS;
}

Result cuCtxGetCurrent(Context **context) {
  ENTER(DRIVER);
  *context = current();
  return SUCCESS;
}

Result cuCtxEnablePeerAccess(Context *peer, unsigned flags) {
  ENTER(CONTEXT);
  REQUIRE(is_context(peer) && peer != current(), INVALID_CONTEXT, "not another context");
  REQUIRE(!flags, INVALID_VALUE, "flags must be 0");
  REQUIRE(peers_possible(), PEER_ACCESS_UNSUPPORTED, "cuDeviceCanAccessPeer says no");
  if (current()->accesses[peer->id])
    return PEER_ACCESS_ALREADY_ENABLED;
  current()->accesses[peer->id] = true;
  return SUCCESS;
}
