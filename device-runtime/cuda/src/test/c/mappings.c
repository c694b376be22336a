// The addresses of the virtual memory API: reservations, mappings, and each device's access to
// them.
#include "stand_in.h"
#include <sys/mman.h>

enum { ON_DEVICE = 1 };

typedef struct Reservation {
  Object object;
  Address address;
  uint64_t size;
  struct Reservation *next;
} Reservation;

typedef struct {
  int location_type, device;
  unsigned rights;
} Access;

static Reservation *reservations;

static bool is_mapped(Address address, uint64_t size) {
  for (const Memory *memory = memories; memory; memory = memory->next)
    if (memory->address < address + size && address < memory->address + memory->size)
      return true;
  return false;
}

static bool is_reserved(Address address, uint64_t size) {
  for (const Reservation *range = reservations; range; range = range->next)
    if (address - range->address < range->size)
      return size <= range->size - (address - range->address);
  return false;
}

static Memory *whole_mapping(Address address, uint64_t size) {
  Memory *memory = memory_at(address, size);
  return memory && memory->physical && memory->address == address && memory->size == size ? memory
                                                                                          : NULL;
}

// The default alignment is not documented, so it is a page's, with which cuMemMap fails.
Result cuMemAddressReserve(Address *result, size_t size, size_t alignment, Address hint,
                           uint64_t flags) {
  ENTER(CONTEXT);
  REQUIRE(size && size % PAGE == 0 && hint % PAGE == 0, INVALID_VALUE, "not whole pages");
  REQUIRE(!(alignment & (alignment - 1)), INVALID_VALUE, "the alignment is no power of two");
  REQUIRE(alignment <= BLOCK, NOT_SUPPORTED, "the stand-in aligns to at most 2 MiB");
  REQUIRE(!flags, INVALID_VALUE, "flags must be 0");
  TRY(unsafe_in_capture());
  Address address = reserve(size, alignment == BLOCK ? 0 : alignment ? alignment : PAGE, BLOCK);
  if (!address)
    return OUT_OF_MEMORY;
  Reservation *range = create(RESERVATION, sizeof(Reservation));
  *range = (Reservation){range->object, address, size, reservations};
  reservations = range;
  *result = address;
  return SUCCESS;
}

Result cuMemAddressFree(Address address, size_t size) {
  ENTER(CONTEXT);
  Reservation **link = &reservations;
  while (*link && (*link)->address != address)
    link = &(*link)->next;
  REQUIRE(*link && (*link)->size == size, INVALID_VALUE, "not a whole reservation");
  REQUIRE(!is_mapped(address, size), INVALID_VALUE, "the reservation is still mapped");
  TRY(unsafe_in_capture());
  destroy(*link);
  *link = (*link)->next;
  return SUCCESS;
}

// An importer cannot ask an allocation's size, so a wrong one is an error but no violation. An H100
// refused a part of one, and more than one, with the same code.
Result cuMemMap(Address address, size_t size, size_t offset, Allocation *handle, uint64_t flags) {
  ENTER(CONTEXT);
  REQUIRE_LIVE(handle, HANDLE);
  REQUIRE(!offset && !flags, INVALID_VALUE, "the offset and the flags must be 0");
  REQUIRE(size && (address | size) % BLOCK == 0, INVALID_VALUE, "no multiple of the granularity");
  REQUIRE(is_reserved(address, size), INVALID_VALUE, "the range is not reserved");
  REQUIRE(!is_mapped(address, size), INVALID_VALUE, "the range is mapped already");
  TRY(unsafe_in_capture());
  Physical *physical = handle->physical;
  if (size != physical->size)
    return NOT_SUPPORTED;
  unsigned char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, physical->file, 0);
  if (bytes == MAP_FAILED)
    return OUT_OF_MEMORY;
  madvise(bytes, size, MADV_DONTFORK);
  Memory *memory = add_memory(MAPPING, DEVICE, address, size, bytes);
  memory->object.context = context_of(ordinal_of(physical->device));
  memory->physical = physical;
  physical->references++;
  return SUCCESS;
}

// A peer may lie about its memory's device, so one that cannot be reached is no violation.
Result cuMemSetAccess(Address address, size_t size, const Access *access, size_t count) {
  ENTER(CONTEXT);
  Memory *memory = whole_mapping(address, size);
  REQUIRE(memory, INVALID_VALUE, "not a whole mapping");
  REQUIRE(access && count, INVALID_VALUE, "no access is described");
  TRY(unsafe_in_capture());
  for (const Access *one = access; one < access + count; one++) {
    REQUIRE(one->location_type == ON_DEVICE && context_of(one->device), INVALID_DEVICE,
            "no such device");
    REQUIRE(!one->rights || one->rights == READ || one->rights == READ_WRITE, INVALID_VALUE,
            "no such access");
    if (context_of(one->device)->id != memory->physical->device && !peers_possible())
      return INVALID_DEVICE;
  }
  for (const Access *one = access; one < access + count; one++)
    memory->rights[context_of(one->device)->id] = one->rights;
  return SUCCESS;
}

// The driver may wait for pending work here, but does not promise to.
Result cuMemUnmap(Address address, size_t size) {
  ENTER(CONTEXT);
  Memory *memory = whole_mapping(address, size);
  REQUIRE(memory, INVALID_VALUE, "not a whole mapping");
  TRY(unsafe_in_capture());
  munmap(memory->bytes, size);
  release_physical(memory->physical);
  remove_memory(memory);
  return SUCCESS;
}
