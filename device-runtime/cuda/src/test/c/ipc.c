// Legacy CUDA IPC, which released peers use. A handle names a Shared record in the exporter's heap,
// which the importer maps through /proc. A handle that is damaged or stale is an error but no
// violation: a peer may send anything.
#include "stand_in.h"
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LAZY_ENABLE_PEER_ACCESS = 1 };

typedef struct {
  uint64_t kind, process, file, inode, index, padding[2], checksum;
} Handle;
_Static_assert(sizeof(Handle) == 64, "CU_IPC_HANDLE_SIZE");

struct Peer {
  char path[64];
  uint64_t inode;
  Shared *table;
  Peer *next;
};

static Peer *peers;

static uint64_t checksum(const Handle *handle) {
  uint64_t sum = 0xCBF29CE484222325;
  for (size_t i = 0; i < offsetof(Handle, checksum); i++)
    sum = (sum ^ ((const unsigned char *)handle)[i]) * 0x100000001B3;
  return sum;
}

static Handle handle_of(Kind kind, const Shared *shared) {
  struct stat file;
  fstat(heap_file, &file);
  Handle handle = {kind, getpid(), heap_file, file.st_ino, shared - (Shared *)heap, {0}, 0};
  handle.checksum = checksum(&handle);
  return handle;
}

bool is_alive(const Peer *peer) {
  struct stat file;
  return !stat(peer->path, &file) && file.st_ino == peer->inode;
}

bool is_open_elsewhere(const Shared *shared) { return shared->opens && !kill(shared->opener, 0); }

static void note_opening(Shared *shared) {
  shared->opener = getpid();
  shared->opens++;
}

// Returns where a byte of the peer's heap is mapped, or NULL.
static void *map_heap(const Peer *peer, uint64_t offset, uint64_t size) {
  int file = open(peer->path, O_RDWR | O_CLOEXEC);
  if (file < 0)
    return NULL;
  uint64_t lead = offset % PAGE;
  char *pages = mmap(NULL, lead + size, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset - lead);
  close(file);
  return pages == MAP_FAILED ? NULL : pages + lead;
}

static Result resolve(const Handle *handle, Kind kind, Peer **result, Shared **shared) {
  if (handle->checksum != checksum(handle) || handle->kind != kind || handle->index >= SHARED_COUNT)
    return INVALID_HANDLE;
  if (handle->process == (uint64_t)getpid())
    return INVALID_CONTEXT;
  Peer named = {.inode = handle->inode, .next = peers};
  snprintf(named.path, sizeof named.path, "/proc/%d/fd/%d", (int)handle->process,
           (int)handle->file);
  if (!is_alive(&named))
    return INVALID_HANDLE;
  Peer *peer = peers;
  while (peer && (peer->inode != named.inode || strcmp(peer->path, named.path)))
    peer = peer->next;
  if (!peer) {
    if (!(named.table = map_heap(&named, 0, SHARED_COUNT * sizeof(Shared))))
      return CANNOT_MAP;
    peer = peers = malloc(sizeof named);
    *peer = named;
  }
  *result = peer;
  *shared = &peer->table[handle->index];
  if ((*shared)->destroyed)
    return INVALID_HANDLE;
  return (*shared)->device == current()->id || peers_possible() ? SUCCESS : PEER_ACCESS_UNSUPPORTED;
}

Result cuIpcGetMemHandle(Handle *result, Address address) {
  ENTER(CONTEXT);
  Memory *memory = memory_at(address, 1);
  REQUIRE(memory && memory->object.kind == MEMORY && memory->place == DEVICE &&
              memory->address == address,
          INVALID_VALUE, "not the base of memory from cuMemAlloc");
  REQUIRE_OWN(memory, MEMORY);
  if (!memory->shared && !(memory->shared = new_shared(current()->id)))
    return OUT_OF_MEMORY;
  memory->shared->offset = address - arena;
  memory->shared->size = memory->size;
  *result = handle_of(MEMORY, memory->shared);
  return SUCCESS;
}

// A GPU maps whole blocks, so the address keeps its place within one.
Result cuIpcOpenMemHandle_v2(Address *result, Handle handle, unsigned flags) {
  ENTER(CONTEXT);
  REQUIRE(flags == LAZY_ENABLE_PEER_ACCESS, INVALID_VALUE, "not the one documented flag");
  Peer *peer;
  Shared *shared;
  TRY(resolve(&handle, MEMORY, &peer, &shared));
  Memory *memory = memories;
  while (memory && (memory->shared != shared || memory->object.context != current()))
    memory = memory->next;
  if (!memory) {
    Address address = reserve(shared->size, shared->offset % BLOCK, BLOCK);
    unsigned char *bytes = address ? map_heap(peer, shared->offset, shared->size) : NULL;
    if (!bytes)
      return CANNOT_MAP;
    memory = add_memory(IMPORT, DEVICE, address, shared->size, bytes);
    memory->shared = shared;
    note_opening(shared);
  }
  memory->opens++;
  *result = memory->address;
  return SUCCESS;
}

Result cuIpcCloseMemHandle(Address address) {
  ENTER(CONTEXT);
  Memory *memory = memory_at(address, 1);
  REQUIRE(memory && memory->object.kind == IMPORT && memory->address == address, INVALID_VALUE,
          "not an open mapping");
  REQUIRE_OWN(memory, IMPORT);
  if (!--memory->opens) {
    memory->shared->opens--;
    munmap(memory->bytes - address % PAGE, memory->size + address % PAGE);
    remove_memory(memory);
  }
  return SUCCESS;
}

Result cuIpcGetEventHandle(Handle *result, Event *event) {
  ENTER(CONTEXT);
  REQUIRE_LIVE(event, EVENT);
  REQUIRE(event->shared && !event->peer, INVALID_HANDLE, "not created as an interprocess event");
  serve_other_processes();
  *result = handle_of(EVENT, event->shared);
  return SUCCESS;
}

Result cuIpcOpenEventHandle(Event **result, Handle handle) {
  ENTER(CONTEXT);
  Peer *peer;
  Shared *shared;
  TRY(resolve(&handle, EVENT, &peer, &shared));
  *result = create(EVENT, sizeof(Event));
  (*result)->shared = shared;
  (*result)->peer = peer;
  note_opening(shared);
  return SUCCESS;
}
