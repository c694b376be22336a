// Modules and launches. PTX cannot run here, so the file it is generated from is compiled for the
// host, with every access to memory checked, and run once for each thread of the grid.
#include "stand_in.h"

static Dimensions gridDim, blockDim, blockIdx, threadIdx;
static Context *running;
static Memory *recent[2];
static Result fault;

static bool holds(const Memory *memory, Address address, uint64_t size) {
  return memory && address >= memory->address && address + size <= memory->address + memory->size;
}

// An access to a read-only mapping goes to a copy, which the next access compares with the
// original.
static struct { uint64_t copy, original; } guarded;

static void check_unwritten(void) {
  if (!fault && guarded.copy != guarded.original)
    fault = violation(ILLEGAL_ADDRESS, "a kernel writes a read-only mapping");
  guarded.copy = guarded.original;
}

static void *guard(const unsigned char *bytes, uint64_t size) {
  check_unwritten();
  memcpy(&guarded.original, bytes, size);
  guarded.copy = guarded.original;
  return &guarded.copy;
}

static void *checked(Address address, uint64_t size) {
  static uint64_t nowhere;
  if (!fault && address % size)
    fault = violation(MISALIGNED_ADDRESS, "a kernel makes a misaligned access");
  Memory *memory = recent[!holds(recent[0], address, size)];
  if (!fault && !holds(memory, address, size)) {
    fault = reach(running, address, size, false, &memory);
    recent[1] = recent[0];
    recent[0] = memory;
  }
  if (fault)
    return &nowhere;
  unsigned char *bytes = memory->bytes + (address - memory->address);
  return memory->physical && memory->rights[running->id] == READ ? guard(bytes, size) : bytes;
}

#define KERNEL static void
#define AT(type, address) (*(type *)checked(address, sizeof(type)))
#include "../../main/cuda/kernels.cu"

static void call_fill(const void *argument) { fill(*(const Fill *)argument); }
static void call_copy(const void *argument) { copy(*(const Copy *)argument); }

enum { FUNCTIONS = 2, MOST_THREADS = 1024, MOST_ROWS_OF_BLOCKS = 65535, NEWEST_PTX = 80 };

typedef struct {
  Object object;
  char *ptx;
} Module;

struct Function {
  const char *name;
  void (*call)(const void *argument);
  size_t argument_size;
  Module *module;
};

static const Function functions[FUNCTIONS] = {{"fill", call_fill, sizeof(Fill), NULL},
                                              {"copy", call_copy, sizeof(Copy), NULL}};

Result prepare_launch(Launch *launch, void **parameters, void **extra) {
  REQUIRE(launch->function, INVALID_HANDLE, "no function");
  REQUIRE_OWN(launch->function->module, MODULE);
  Dimensions grid = launch->grid, block = launch->block;
  REQUIRE(grid.z == 1 && block.z == 1 && !extra, NOT_SUPPORTED, "the stand-in lacks this launch");
  REQUIRE(grid.x && grid.x <= INT32_MAX && grid.y && grid.y <= MOST_ROWS_OF_BLOCKS && block.x &&
              block.y && (uint64_t)block.x * block.y <= MOST_THREADS,
          INVALID_VALUE, "no GPU has such a grid");
  REQUIRE(parameters && *parameters, INVALID_VALUE, "no argument");
  memcpy(launch->argument, *parameters, launch->function->argument_size);
  return SUCCESS;
}

Result run_launch(const Work *work, Context *context) {
  const Launch *launch = (const Launch *)work->arguments;
  gridDim = launch->grid;
  blockDim = launch->block;
  running = context;
  recent[0] = recent[1] = NULL;
  fault = SUCCESS;
  for (blockIdx.y = 0; blockIdx.y < gridDim.y; blockIdx.y++)
    for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++)
      for (threadIdx.y = 0; threadIdx.y < blockDim.y; threadIdx.y++)
        for (threadIdx.x = 0; threadIdx.x < blockDim.x && !fault; threadIdx.x++)
          launch->function->call(launch->argument);
  check_unwritten();
  return fault;
}

Result cuModuleLoadData(Module **result, const char *ptx) {
  ENTER(CONTEXT);
  const char *version = strstr(ptx, "\n.version ");
  int major, minor;
  REQUIRE(version && sscanf(version, " .version %d.%d", &major, &minor) == 2, INVALID_PTX,
          "not PTX");
  REQUIRE(10 * major + minor <= NEWEST_PTX, UNSUPPORTED_PTX_VERSION, "too new for CUDA 12.0");
  *result = create(MODULE, sizeof(Module));
  (*result)->ptx = strdup(ptx);
  return SUCCESS;
}

// The PTX must declare the kernel, with an argument of the size that the source gives it.
Result cuModuleGetFunction(Function **result, Module *module, const char *name) {
  ENTER(CONTEXT);
  REQUIRE_OWN(module, MODULE);
  for (const Function *function = functions; function < functions + FUNCTIONS; function++) {
    char parameter[64];
    snprintf(parameter, sizeof parameter, " %s_param_0[%zu]", name, function->argument_size);
    if (!strcmp(name, function->name) && strstr(module->ptx, parameter)) {
      *result = malloc(sizeof(Function));
      **result = *function;
      (*result)->module = module;
      return SUCCESS;
    }
  }
  return NOT_FOUND;
}

Result cuModuleUnload(Module *module) {
  ENTER(CONTEXT);
  REQUIRE_OWN(module, MODULE);
  free(module->ptx);
  destroy(module);
  return SUCCESS;
}

Result cuLaunchKernel(const Function *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                      unsigned block_x, unsigned block_y, unsigned block_z,
                      __attribute__((unused)) unsigned shared_bytes, Stream *stream,
                      void **parameters, void **extra) {
  ENTER(CONTEXT);
  REQUIRE_STREAM(stream);
  Launch launch = {function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, {0}};
  TRY(prepare_launch(&launch, parameters, extra));
  enqueue(stream, run_launch, &launch, sizeof launch);
  return SUCCESS;
}
