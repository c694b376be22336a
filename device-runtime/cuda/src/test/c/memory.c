// Device, pinned and managed memory: aligned to 256 bytes and no more, and poisoned.
#include "stand_in.h"
#include <fcntl.h>
#include <sys/mman.h>

enum { ALIGNMENT = 256, FRESH = 0xCD, ATTACH_GLOBAL = 1, PORTABLE_AND_MAPPED = 3 };
enum { DEVICE_ORDINAL = 9 };

Memory *memories;
static uint64_t host_used;

Memory *add_memory(Kind kind, Place place, Address address, uint64_t size, unsigned char *bytes) {
  Memory *memory = create(kind, sizeof(Memory));
  *memory = (Memory){memory->object, place, address, size, bytes, .next = memories};
  return memories = memory;
}

void remove_memory(Memory *memory) {
  Memory **link = &memories;
  while (*link != memory)
    link = &(*link)->next;
  *link = memory->next;
  destroy(memory);
}

Memory *memory_at(Address address, uint64_t size) {
  for (Memory *memory = memories; memory; memory = memory->next)
    if (address - memory->address < memory->size)
      return size <= memory->size - (address - memory->address) ? memory : NULL;
  return NULL;
}

// Finds memory for work that runs in a context. A copy, which may go anywhere, names none.
Result reach(const Context *from, Address address, uint64_t size, bool writes, Memory **found) {
  Memory *memory = *found = memory_at(address, size);
  REQUIRE(memory, ILLEGAL_ADDRESS, "work touches memory that is freed or out of bounds");
  if (memory->physical) {
    unsigned rights = from ? memory->rights[from->id] : memory->rights[0] | memory->rights[1];
    REQUIRE(rights, ILLEGAL_ADDRESS, "work touches a mapping that its device has no access to");
    REQUIRE(!writes || rights == READ_WRITE, ILLEGAL_ADDRESS, "work writes a read-only mapping");
    return SUCCESS;
  }
  const Context *owner = memory->object.context;
  REQUIRE(!from || memory->place != DEVICE || from == owner || from->accesses[owner->id],
          ILLEGAL_ADDRESS, "work touches another device's memory without peer access");
  return SUCCESS;
}

// Only the ends of a large allocation, so that gigabytes cost nothing until they are used.
static void poison(const Memory *memory, int value, uint64_t most) {
  uint64_t size = memory->size < most ? memory->size : most;
  memset(memory->bytes, value, size);
  if (size < memory->size)
    memset(memory->bytes + memory->size - size, value, size);
}

static uint64_t *used(Place place, Context *context) {
  return place == DEVICE ? &context->used : &host_used;
}

// With the same advice as the arena, a freed range merges with it, and takes no mapping.
static bool protect(Address address, uint64_t size, int access) {
  void *pages = mmap((void *)(address - ALIGNMENT), size + ALIGNMENT, access,
                     MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return pages != MAP_FAILED && madvise(pages, size + ALIGNMENT, MADV_DONTDUMP) == 0;
}

static Result allocate(Address *result, uint64_t size, Place place) {
  REQUIRE(size, INVALID_VALUE, "the size is 0");
  TRY(unsafe_in_capture());
  uint64_t taken = *used(place, current()) + (place == DEVICE ? physical_bytes(current()->id) : 0);
  if (taken > capacity() || size > capacity() - taken)
    return OUT_OF_MEMORY;
  Address address = reserve(size, ALIGNMENT, PAGE);
  if (!address || (place != DEVICE && !protect(address, size, PROT_READ | PROT_WRITE)))
    return OUT_OF_MEMORY;
  unsigned char *bytes = place == DEVICE ? heap + (address - arena) : (unsigned char *)address;
  poison(add_memory(MEMORY, place, address, size, bytes), FRESH, 2 * BLOCK);
  *used(place, current()) += size;
  *result = address;
  return SUCCESS;
}

// The driver may wait for pending work here, but does not promise to.
static Result release(Address address, bool pinned) {
  Memory *memory = memory_at(address, 1);
  REQUIRE(memory && memory->address == address && memory->object.kind == MEMORY, INVALID_VALUE,
          "not the start of a live allocation");
  REQUIRE((memory->place == PINNED) == pinned, INVALID_VALUE, "the wrong function for this memory");
  TRY(unsafe_in_capture());
  if (memory->place == DEVICE)
    fallocate(heap_file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, address - ALIGNMENT - arena,
              (memory->size + ALIGNMENT + PAGE - 1) / PAGE * PAGE);
  else
    protect(address, memory->size, PROT_NONE);
  *used(memory->place, memory->object.context) -= memory->size;
  remove_memory(memory);
  return SUCCESS;
}

Result cuMemAlloc_v2(Address *result, size_t size) {
  ENTER(CONTEXT);
  return allocate(result, size, DEVICE);
}

Result cuMemAllocManaged(Address *result, size_t size, unsigned flags) {
  ENTER(CONTEXT);
  REQUIRE(flags == ATTACH_GLOBAL, NOT_SUPPORTED, "the stand-in attaches only globally");
  return allocate(result, size, MANAGED);
}

Result cuMemHostAlloc(Address *result, size_t size, unsigned flags) {
  ENTER(CONTEXT);
  REQUIRE(flags == PORTABLE_AND_MAPPED, NOT_SUPPORTED, "the stand-in pins only for all devices");
  return allocate(result, size, PINNED);
}

Result cuMemFree_v2(Address address) {
  ENTER(CONTEXT);
  return release(address, false);
}

Result cuMemFreeHost(Address address) {
  ENTER(CONTEXT);
  return release(address, true);
}

Result cuMemGetInfo_v2(size_t *available, size_t *total) {
  ENTER(CONTEXT);
  *total = capacity();
  uint64_t taken = current()->used + physical_bytes(current()->id);
  *available = taken < *total ? *total - taken : 0;
  return SUCCESS;
}

Result cuMemGetAddressRange_v2(Address *base, size_t *size, Address address) {
  ENTER(CONTEXT);
  Memory *memory = memory_at(address, 1);
  if (!memory)
    return NOT_FOUND;
  if (base)
    *base = memory->address;
  if (size)
    *size = memory->size;
  return SUCCESS;
}

// A pointer that the driver does not know is an error but no violation: this is how to find out.
Result cuPointerGetAttribute(int *result, int attribute, Address address) {
  ENTER(DRIVER);
  REQUIRE(attribute == DEVICE_ORDINAL, NOT_SUPPORTED, "the stand-in lacks this attribute");
  const Memory *memory = memory_at(address, 1);
  if (!memory)
    return INVALID_VALUE;
  *result = ordinal_of(memory->object.context->id);
  return SUCCESS;
}
