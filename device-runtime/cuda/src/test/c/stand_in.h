// A strict stand-in for NVIDIA's libcuda, for tests only. It does what the driver API's
// documentation promises and no more: work runs as late as it may, and misuse is reported.
//
// Each process is set up by its environment:
//   CUDA_VISIBLE_DEVICES       which of devices 0 and 1 it sees, in which order
//   CUDA_STAND_IN_MEMORY       each device's bytes, and the most that can be pinned (8 GiB)
//   CUDA_STAND_IN_VERSION      what cuDriverGetVersion says (12000)
//   CUDA_STAND_IN_PEERS        0: the devices cannot access each other
//   CUDA_STAND_IN_CONCURRENT   0: no concurrent access to managed memory
//   CUDA_STAND_IN_IPC          0: the devices say that they cannot share memory
//   CUDA_STAND_IN_LOCKABLE     the most bytes that cuMemHostRegister locks (no limit)
//   CUDA_STAND_IN_FOLDER       where exportable memory lies; processes with one folder see each
//                              other's in cuMemGetInfo, and share the devices' capacity
//   CUDA_STAND_IN_OUTLIVES     0: a planted fault, by which memory is lost when its maker unmaps it
//   CUDA_STAND_IN_FAIL         NAME:CODE, such as cuMemAlloc:2, fails every call of that function
// and steered by the standIn functions in calls.c. One lock guards all state.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
  SUCCESS = 0,
  INVALID_VALUE = 1,
  OUT_OF_MEMORY = 2,
  NOT_INITIALIZED = 3,
  NO_DEVICE = 100,
  INVALID_DEVICE = 101,
  INVALID_CONTEXT = 201,
  PEER_ACCESS_UNSUPPORTED = 217,
  INVALID_PTX = 218,
  UNSUPPORTED_PTX_VERSION = 222,
  INVALID_HANDLE = 400,
  ILLEGAL_STATE = 401,
  NOT_FOUND = 500,
  NOT_READY = 600,
  ILLEGAL_ADDRESS = 700,
  PEER_ACCESS_ALREADY_ENABLED = 704,
  ALREADY_REGISTERED = 712,
  NOT_REGISTERED = 713,
  MISALIGNED_ADDRESS = 716,
  NOT_SUPPORTED = 801,
  CAPTURE_UNSUPPORTED = 900,
  CAPTURE_INVALIDATED = 901,
} Result;

typedef uint64_t Address;
enum { DEVICES = 2, PAGE = 4096, BLOCK = 2 << 20 };

#define TRY(call)                                                                                  \
  do {                                                                                             \
    Result result_ = (call);                                                                       \
    if (result_)                                                                                   \
      return result_;                                                                              \
  } while (0)

#pragma GCC visibility push(hidden)

// calls.c: the way into every function, and what tests are told.

typedef enum { NOTHING, DRIVER, CONTEXT } Needs;
Result enter(const char *function, Needs needs);
int lock(void);
void unlock(int *held);
void pause_unlocked(void);
Result violation(Result code, const char *what);
Result take_work_failure(void);
uint64_t setting(const char *name, uint64_t otherwise);

#define LOCKED __attribute__((cleanup(unlock), unused)) int held_ = lock()
#define ENTER(needs)                                                                               \
  LOCKED;                                                                                          \
  TRY(enter(__func__, needs))
#define REQUIRE(condition, code, what) TRY((condition) ? SUCCESS : violation(code, what))

// devices.c: a device and its primary context are one thing here.

typedef struct {
  int id;
  bool retained;
  bool accesses[DEVICES];
  uint64_t used;
  Result fault; // Of work that has run, until a wait reports it.
  Result
      lost; // What every call that does something returns, once standInLoseContext has been called.
} Context;

extern bool initialized, forked;
Context *current(void);
Context *context_of(int device);
int ordinal_of(int id);
bool is_context(const Context *context);
uint64_t capacity(void);
bool peers_possible(void);

// What a handle points to begins with this. It is never freed, so use after destruction is seen.

typedef enum {
  DEAD,
  MEMORY,
  STREAM,
  EVENT,
  GRAPH,
  EXECUTABLE,
  MODULE,
  HANDLE,
  RESERVATION,
  MAPPING,
  REGISTRATION,
  KINDS
} Kind;
typedef struct {
  Kind kind;
  Context *context;
} Object;

void *create(Kind kind, size_t size);
void destroy(void *object);
#define REQUIRE_LIVE(handle, wanted)                                                               \
  REQUIRE((handle) && ((Object *)(handle))->kind == (wanted), INVALID_HANDLE, "not a live " #wanted)
#define REQUIRE_OWN(handle, wanted)                                                                \
  REQUIRE_LIVE(handle, wanted);                                                                    \
  REQUIRE(((Object *)(handle))->context == current(), INVALID_HANDLE, #wanted " of another context")

// heap.c: the file that holds device memory.

extern int heap_file;
extern unsigned char *heap;
extern Address arena;
bool open_heap(void);
bool in_arena(Address address);
Address reserve(uint64_t size, uint64_t remainder, uint64_t modulus);

// memory.c

typedef enum { DEVICE, PINNED, MANAGED } Place;
typedef struct Memory {
  Object object;
  Place place;
  Address address;
  uint64_t size;
  unsigned char *bytes;
  struct Physical *physical; // Of a mapping, which has rights for each device.
  unsigned rights[DEVICES];
  struct Memory *next;
} Memory;

extern Memory *memories;
Memory *add_memory(Kind kind, Place place, Address address, uint64_t size, unsigned char *bytes);
void remove_memory(Memory *memory);
Memory *memory_at(Address address, uint64_t size);
Result reach(const Context *from, Address address, uint64_t size, bool writes, Memory **found);

// physical.c: what cuMemCreate makes.

enum { READ = 1, READ_WRITE = 3 };
typedef struct Physical {
  int file, device, references;
  uint64_t size;
  bool made_here, exportable;
} Physical;

typedef struct {
  Object object;
  Physical *physical;
} Allocation;

void release_physical(Physical *physical);
uint64_t physical_bytes(int device);

// streams.c

typedef struct Stream Stream;

// The work of a stream up to a position.
typedef struct {
  Stream *stream;
  uint64_t position;
} Point;

typedef struct Work {
  Point after;
  Result (*run)(const struct Work *work, Context *context);
  bool on_host; // A host function, which runs on a thread of its own.
  struct Work *next;
  _Alignas(8) unsigned char arguments[];
} Work;

Work *enqueue(Stream *stream, Result (*run)(const Work *, Context *), const void *arguments,
              size_t size);
Point end_of(Stream *stream);
bool is_reached(Point point);
bool advance(Point point);
Result wait_for(Point point, Context *context);
Stream *resolve_stream(Stream *stream);
bool is_patient(int *queries, int64_t *first_query);
#define REQUIRE_STREAM(stream)                                                                     \
  stream = resolve_stream(stream);                                                                 \
  REQUIRE_OWN(stream, STREAM);                                                                     \
  TRY(conflicts_with_capture(stream))

// capture.c

// Fails a call that a capture in another thread's stream forbids, and that capture with it.
Result unsafe_in_capture(void);
// Fails a call that no mode allows on a capturing stream; or if that is NULL, on its context.
Result conflicts_with_capture(const Stream *stream);

// events.c

typedef struct {
  Object object;
  Point point;
  int queries;
  int64_t first_query;
} Event;

// registrations.c: host memory that cuMemHostRegister has locked.

typedef struct Registration Registration;
Result find_registration(Address address, uint64_t size, bool writes, Registration **found);
Result registered_bytes(const Registration *registration, Address address, unsigned char **bytes);

// kernels.c

typedef struct {
  unsigned x, y, z;
} Dimensions;

typedef struct Function Function;
typedef struct {
  const Function *function;
  Dimensions grid, block;
  uint64_t argument[8];
} Launch;

Result prepare_launch(Launch *launch, void **parameters, void **extra);
Result run_launch(const Work *work, Context *context);

#pragma GCC visibility pop
