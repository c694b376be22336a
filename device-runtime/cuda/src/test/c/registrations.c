// Locking host memory, with the results that an H100 gave for each way to map a memfd:
//   shared and writable                 it works
//   shared and read-only, with the flag it works, and copies see later writes to the file
//   shared and read-only, without       INVALID_VALUE
//   private, with or without the flag   it succeeds, and copies read the bytes of that moment
#include "stand_in.h"

enum { READ_ONLY = 8, ALL_FLAGS = 1 | 2 | READ_ONLY };

struct Registration {
  Object object;
  Address address;
  uint64_t size;
  bool read_only;
  unsigned char *stale; // Of a private mapping of a file.
  Registration *next;
};

static Registration *registrations;
static uint64_t locked, copies;

static Registration *overlapping(Address address, uint64_t size) {
  for (Registration *range = registrations; range; range = range->next)
    if (range->address < address + size && address < range->address + range->size)
      return range;
  return NULL;
}

// Finds the permissions and the inode of the one mapping that holds a range.
static bool describe(Address address, uint64_t size, char permissions[5], uint64_t *inode) {
  FILE *maps = fopen("/proc/self/maps", "re");
  bool found = false;
  Address start, end;
  while (!found &&
         fscanf(maps, "%lx-%lx %4s %*s %*s %lu%*[^\n]", &start, &end, permissions, inode) == 4)
    found = start <= address && address + size <= end;
  fclose(maps);
  return found;
}

Result cuMemHostRegister_v2(Address address, size_t size, unsigned flags) {
  ENTER(CONTEXT);
  REQUIRE(!(flags & ~ALL_FLAGS), NOT_SUPPORTED, "the stand-in lacks these flags");
  REQUIRE(!overlapping(address, size), ALREADY_REGISTERED, "the range is registered already");
  char permissions[5];
  uint64_t inode;
  REQUIRE(size && describe(address, size, permissions, &inode), INVALID_VALUE, "not one mapping");
  TRY(unsafe_in_capture());
  bool is_private = permissions[3] == 'p';
  if (!is_private && permissions[1] != 'w' && !(flags & READ_ONLY))
    return INVALID_VALUE;
  if (locked + size > setting("CUDA_STAND_IN_LOCKABLE", UINT64_MAX))
    return OUT_OF_MEMORY;
  unsigned char *stale = is_private && inode ? memcpy(malloc(size), (void *)address, size) : NULL;
  Registration *range = create(REGISTRATION, sizeof(Registration));
  *range = (Registration){range->object, address, size, flags & READ_ONLY, stale, registrations};
  registrations = range;
  locked += size;
  return SUCCESS;
}

// The driver may wait for pending work here, but does not promise to.
Result cuMemHostUnregister(Address address) {
  ENTER(CONTEXT);
  Registration **link = &registrations;
  while (*link && (*link)->address != address)
    link = &(*link)->next;
  REQUIRE(*link, NOT_REGISTERED, "not the start of a registered range");
  TRY(unsafe_in_capture());
  locked -= (*link)->size;
  free((*link)->stale);
  destroy(*link);
  *link = (*link)->next;
  return SUCCESS;
}

// Gives NULL for one end of a copy that is not registered.
Result find_registration(Address address, uint64_t size, bool writes, Registration **found) {
  const Registration *range = *found = overlapping(address, size);
  if (range) {
    REQUIRE(range->address <= address && address + size <= range->address + range->size,
            INVALID_VALUE, "the range is only partly registered");
    REQUIRE(!writes || !range->read_only, INVALID_VALUE, "the range is registered as read-only");
    copies++;
  }
  return SUCCESS;
}

// Changes `bytes` if the device sees others at that address than the host does.
Result registered_bytes(const Registration *range, Address address, unsigned char **bytes) {
  if (range) {
    REQUIRE(range->object.kind == REGISTRATION, ILLEGAL_ADDRESS,
            "work touches unregistered memory");
    if (range->stale)
      *bytes = range->stale + (address - range->address);
  }
  return SUCCESS;
}

// Returns how many copies to or from registered memory have been enqueued.
int standInRegisteredCopies(void) {
  LOCKED;
  return copies;
}
