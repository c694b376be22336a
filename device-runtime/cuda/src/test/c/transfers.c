// Copies and fills. Bounds are checked when they are enqueued, and again when they run. Pageable
// memory, too, is read and written only then. A copy within host memory has run when it returns.
#include "stand_in.h"

typedef struct {
  Address to, from;
  uint64_t size;
  bool between_peers;
  Registration *to_locked, *from_locked;
} Copy;

typedef struct {
  Address to;
  uint64_t size, width;
  uint32_t value;
} Set;

static Result locate(const Context *from, Address address, uint64_t size, bool writes,
                     unsigned char **bytes) {
  *bytes = (unsigned char *)address;
  if (in_arena(address)) {
    Memory *memory;
    TRY(reach(from, address, size, writes, &memory));
    *bytes = memory->bytes + (address - memory->address);
  }
  return SUCCESS;
}

// An ordinary copy reaches a mapping only with the rights of its stream's device.
static const Context *accessor(const Copy *copy, Address address, const Context *context) {
  const Memory *memory = memory_at(address, 1);
  return memory && memory->physical && !copy->between_peers ? context : NULL;
}

static Result run_copy(const Work *work, Context *context) {
  const Copy *copy = (const Copy *)work->arguments;
  unsigned char *to, *from;
  TRY(locate(accessor(copy, copy->to, context), copy->to, copy->size, true, &to));
  TRY(locate(accessor(copy, copy->from, context), copy->from, copy->size, false, &from));
  TRY(registered_bytes(copy->to_locked, copy->to, &to));
  TRY(registered_bytes(copy->from_locked, copy->from, &from));
  memcpy(to, from, copy->size);
  return SUCCESS;
}

static Result run_set(const Work *work, Context *context) {
  const Set *set = (const Set *)work->arguments;
  unsigned char *to;
  TRY(locate(context, set->to, set->size, true, &to));
  memcpy(to, &set->value, set->size ? set->width : 0);
  for (uint64_t done = set->width; done < set->size; done *= 2)
    memcpy(to + done, to, done < set->size - done ? done : set->size - done);
  return SUCCESS;
}

static bool is_valid(Address address, uint64_t size) {
  return in_arena(address) ? memory_at(address, size) != NULL : address != 0;
}

static bool is_on_host(Address address) {
  return !in_arena(address) || memory_at(address, 1)->place == PINNED;
}

static Result enqueue_copy(Copy copy, Stream *stream) {
  REQUIRE_STREAM(stream);
  REQUIRE(is_valid(copy.to, copy.size) && is_valid(copy.from, copy.size), INVALID_VALUE,
          "the range is freed or out of bounds");
  REQUIRE(copy.to - copy.from >= copy.size && copy.from - copy.to >= copy.size, INVALID_VALUE,
          "the ranges overlap");
  TRY(find_registration(copy.to, copy.size, true, &copy.to_locked));
  TRY(find_registration(copy.from, copy.size, false, &copy.from_locked));
  enqueue(stream, run_copy, &copy, sizeof copy);
  if (copy.size && is_on_host(copy.to) && is_on_host(copy.from))
    for (Point end = end_of(stream); !advance(end);)
      pause_unlocked();
  return SUCCESS;
}

static Result enqueue_set(Address to, uint32_t value, uint64_t width, size_t count,
                          Stream *stream) {
  Set set = {to, width * count, width, value};
  REQUIRE_STREAM(stream);
  REQUIRE(memory_at(to, set.size), INVALID_VALUE, "the range is freed or out of bounds");
  REQUIRE(to % width == 0, INVALID_VALUE, "the address is not aligned to the value");
  enqueue(stream, run_set, &set, sizeof set);
  return SUCCESS;
}

static bool belongs(Address address, const Context *context) {
  const Memory *memory = memory_at(address, 1);
  return memory && memory->place == DEVICE && memory->object.context == context;
}

Result cuMemcpyAsync(Address to, Address from, size_t size, Stream *stream) {
  ENTER(CONTEXT);
  return enqueue_copy((Copy){to, from, size, .between_peers = false}, stream);
}

Result cuMemcpyPeerAsync(Address to, Context *to_context, Address from, Context *from_context,
                         size_t size, Stream *stream) {
  ENTER(CONTEXT);
  REQUIRE(belongs(to, to_context) && belongs(from, from_context), INVALID_VALUE,
          "not device memory of the context given");
  return enqueue_copy((Copy){to, from, size, .between_peers = true}, stream);
}

Result cuMemsetD8Async(Address to, uint8_t value, size_t count, Stream *stream) {
  ENTER(CONTEXT);
  return enqueue_set(to, value, sizeof value, count, stream);
}

Result cuMemsetD16Async(Address to, uint16_t value, size_t count, Stream *stream) {
  ENTER(CONTEXT);
  return enqueue_set(to, value, sizeof value, count, stream);
}

Result cuMemsetD32Async(Address to, uint32_t value, size_t count, Stream *stream) {
  ENTER(CONTEXT);
  return enqueue_set(to, value, sizeof value, count, stream);
}
