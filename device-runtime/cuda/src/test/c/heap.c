// Addresses come from an arena that the host cannot touch, and are never used twice. The bytes of
// device memory lie at the same offset in a sparse file.
#include "stand_in.h"
#include <sys/mman.h>
#include <unistd.h>

static const uint64_t SIZE = 1ULL << 40;
static uint64_t reserved;
int heap_file;
unsigned char *heap;
Address arena;

bool open_heap(void) {
  heap_file = memfd_create("cuda-stand-in", MFD_CLOEXEC);
  if (heap_file < 0 || ftruncate(heap_file, SIZE))
    return false;
  heap = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, heap_file, 0);
  void *range =
      mmap(NULL, SIZE + BLOCK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (heap == MAP_FAILED || range == MAP_FAILED)
    return false;
  madvise(heap, SIZE, MADV_DONTDUMP);
  madvise(range, SIZE + BLOCK, MADV_DONTDUMP);
  arena = ((Address)range + BLOCK - 1) / BLOCK * BLOCK;
  return true;
}

bool in_arena(Address address) { return address - arena < SIZE; }

// Returns an address with the given remainder, in pages of its own, or 0.
Address reserve(uint64_t size, uint64_t remainder, uint64_t modulus) {
  uint64_t offset = (reserved + PAGE + modulus - 1) / modulus * modulus + remainder;
  if (offset > SIZE || size > SIZE - offset)
    return 0;
  reserved = offset + size;
  return arena + offset;
}
