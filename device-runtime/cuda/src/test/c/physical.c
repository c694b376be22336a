// The allocations of the virtual memory API. Each is a file, with a trailer after its bytes, so the
// kernel frees it just when cuda.h says: once its handles, descriptors and mappings have all gone.
// In CUDA_STAND_IN_FOLDER it also has a name, and a lock that lasts as long and shows it to be
// live.
//
// A descriptor that is no such file is an error but no violation: a peer may send anything.
#include "stand_in.h"
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PINNED_TYPE = 1, ON_DEVICE = 1, FILE_DESCRIPTOR = 1, RECOMMENDED = 1, FRESH = 0xCD };
static const uint64_t MAGIC = 0x6E692D646E617473;

typedef struct {
  int type, handle_types, location_type, device;
  void *windows;
  uint64_t flags;
} Properties;
_Static_assert(sizeof(Properties) == 32, "CUmemAllocationProp");

typedef struct {
  uint64_t magic, device;
} Trailer;

static uint64_t made_here[DEVICES];

static uint64_t bytes_in(const char *folder, int device) {
  uint64_t total = 0, size;
  DIR *files = opendir(folder);
  for (const struct dirent *entry; files && (entry = readdir(files));) {
    int its_device;
    if (sscanf(entry->d_name, "gpu%d-%lu-", &its_device, &size) != 2 || its_device != device)
      continue;
    int file = openat(dirfd(files), entry->d_name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
      continue;
    if (flock(file, LOCK_EX | LOCK_NB))
      total += size;
    else
      unlinkat(dirfd(files), entry->d_name, 0);
    close(file);
  }
  if (files)
    closedir(files);
  return total;
}

// With no folder, only what this process made and still has a handle or a mapping of.
uint64_t physical_bytes(int device) {
  const char *folder = getenv("CUDA_STAND_IN_FOLDER");
  return folder ? bytes_in(folder, device) : made_here[device];
}

static int create_file(int device, uint64_t size) {
  const char *folder = getenv("CUDA_STAND_IN_FOLDER");
  if (!folder)
    return memfd_create("cuda-stand-in-allocation", MFD_CLOEXEC);
  char hidden[PATH_MAX], name[PATH_MAX];
  int length = snprintf(hidden, sizeof hidden, "%s/new-XXXXXX", folder);
  int file = mkostemp(hidden, O_CLOEXEC);
  if (file >= 0) {
    flock(file, LOCK_SH);
    snprintf(name, sizeof name, "%s/gpu%d-%lu-%s", folder, device, size, hidden + length - 6);
    rename(hidden, name);
  }
  return file;
}

// Only the ends of a large allocation, so that gigabytes cost nothing until they are used.
static bool initialize(int file, int device, uint64_t size) {
  static unsigned char poison[BLOCK];
  memset(poison, FRESH, sizeof poison);
  Trailer trailer = {MAGIC, device};
  return pwrite(file, &trailer, sizeof trailer, size) == sizeof trailer &&
         pwrite(file, poison, BLOCK, 0) == BLOCK &&
         pwrite(file, poison, BLOCK, size - BLOCK) == BLOCK;
}

static Allocation *new_handle(Physical physical) {
  Allocation *handle = create(HANDLE, sizeof(Allocation));
  handle->physical = malloc(sizeof physical);
  *handle->physical = physical;
  return handle;
}

void release_physical(Physical *physical) {
  if (--physical->references)
    return;
  if (physical->made_here) {
    made_here[physical->device] -= physical->size;
    if (!setting("CUDA_STAND_IN_OUTLIVES", 1))
      fallocate(physical->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, physical->size);
  }
  if (physical->file >= 0)
    close(physical->file);
  free(physical);
}

static Result check_properties(const Properties *properties) {
  REQUIRE(setting("CUDA_STAND_IN_IPC", 1), NOT_SUPPORTED, "the device says that it lacks this API");
  REQUIRE(properties && properties->type == PINNED_TYPE, INVALID_VALUE, "the type must be pinned");
  REQUIRE(properties->location_type == ON_DEVICE, NOT_SUPPORTED, "the stand-in has only devices");
  REQUIRE(context_of(properties->device), INVALID_DEVICE, "no such device");
  REQUIRE(!(properties->handle_types & ~FILE_DESCRIPTOR), NOT_SUPPORTED, "not a file descriptor");
  REQUIRE(!properties->windows && !properties->flags, INVALID_VALUE, "the other fields must be 0");
  return SUCCESS;
}

Result cuMemGetAllocationGranularity(size_t *result, const Properties *properties,
                                     unsigned option) {
  ENTER(CONTEXT);
  TRY(check_properties(properties));
  REQUIRE(option <= RECOMMENDED, INVALID_VALUE, "no such option");
  *result = BLOCK;
  return SUCCESS;
}

Result cuMemCreate(Allocation **result, size_t size, const Properties *properties, uint64_t flags) {
  ENTER(CONTEXT);
  TRY(check_properties(properties));
  REQUIRE(size && size % BLOCK == 0, INVALID_VALUE, "the size is no multiple of the granularity");
  REQUIRE(!flags, INVALID_VALUE, "flags must be 0");
  TRY(unsafe_in_capture());
  const Context *owner = context_of(properties->device);
  uint64_t taken = owner->used + physical_bytes(owner->id);
  if (taken > capacity() || size > capacity() - taken)
    return OUT_OF_MEMORY;
  int file = create_file(owner->id, size);
  if (file < 0)
    return OUT_OF_MEMORY;
  if (!initialize(file, owner->id, size)) {
    close(file);
    return OUT_OF_MEMORY;
  }
  made_here[owner->id] += size;
  *result = new_handle((Physical){file, owner->id, 1, size, true, properties->handle_types});
  return SUCCESS;
}

// On a GPU only descriptors that the caller was given take from its limit, so the file of an import
// is closed here: its mappings keep it alive.
Result cuMemRelease(Allocation *handle) {
  ENTER(CONTEXT);
  REQUIRE_LIVE(handle, HANDLE);
  Physical *physical = handle->physical;
  if (!physical->made_here || setting("CUDA_STAND_IN_OUTLIVES", 1)) {
    close(physical->file);
    physical->file = -1;
  }
  release_physical(physical);
  destroy(handle);
  return SUCCESS;
}

// Nothing promises that the descriptor is closed on exec.
Result cuMemExportToShareableHandle(int *result, Allocation *handle, int type, uint64_t flags) {
  ENTER(CONTEXT);
  REQUIRE_LIVE(handle, HANDLE);
  REQUIRE(type == FILE_DESCRIPTOR && handle->physical->exportable, INVALID_VALUE,
          "the allocation was not made for this type of handle");
  REQUIRE(result && !flags, INVALID_VALUE, "flags must be 0");
  int file = dup(handle->physical->file);
  if (file < 0)
    return OUT_OF_MEMORY;
  *result = file;
  return SUCCESS;
}

// The descriptor is passed in place of the pointer, and stays the caller's to close.
Result cuMemImportFromShareableHandle(Allocation **result, void *descriptor, int type) {
  ENTER(CONTEXT);
  REQUIRE(setting("CUDA_STAND_IN_IPC", 1), NOT_SUPPORTED, "the device says that it lacks this API");
  REQUIRE(type == FILE_DESCRIPTOR, NOT_SUPPORTED, "not a file descriptor");
  struct stat status;
  int given = (int)(uintptr_t)descriptor;
  REQUIRE((uintptr_t)descriptor <= INT_MAX && !fstat(given, &status), INVALID_VALUE,
          "not an open descriptor");
  TRY(unsafe_in_capture());
  Trailer trailer;
  uint64_t size = status.st_size - sizeof trailer;
  if (!S_ISREG(status.st_mode) || pread(given, &trailer, sizeof trailer, size) != sizeof trailer ||
      trailer.magic != MAGIC)
    return INVALID_VALUE;
  if (ordinal_of(trailer.device) < 0)
    return NOT_SUPPORTED;
  int file = fcntl(given, F_DUPFD_CLOEXEC, 0);
  if (file < 0)
    return OUT_OF_MEMORY;
  *result = new_handle((Physical){file, trailer.device, 1, size, false, false});
  return SUCCESS;
}
