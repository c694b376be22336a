// The way into every function: the lock, failures on demand, and the record of misuse and leaks.
#include "stand_in.h"
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static __thread char calling[64] = "work";
static char violations[4096];
static int live[KINDS];
static Result work_failure;
static struct {
  char name[64];
  uint64_t count;
} calls[128];
static struct {
  char name[64];
  int skip;
  Result code;
} failure;

int lock(void) { return pthread_mutex_lock(&mutex); }

void unlock(__attribute__((unused)) int *held) { pthread_mutex_unlock(&mutex); }

void pause_unlocked(void) {
  unlock(NULL);
  usleep(1000);
  lock();
}

uint64_t setting(const char *name, uint64_t otherwise) {
  const char *text = getenv(name);
  return text ? strtoull(text, NULL, 10) : otherwise;
}

Result violation(Result code, const char *what) {
  size_t used = strlen(violations);
  snprintf(violations + used, sizeof violations - used, "%s: %s\n", calling, what);
  fprintf(stderr, "libcuda stand-in: %s: %s\n", calling, what);
  return code;
}

static void count_call(void) {
  size_t i = 0;
  while (*calls[i].name && strcmp(calls[i].name, calling))
    i++;
  strcpy(calls[i].name, calling);
  calls[i].count++;
}

Result enter(const char *function, Needs needs) {
  int length = (int)strcspn(function, "_"); // Without a version such as _v2.
  snprintf(calling, sizeof calling, "%.*s", length, function);
  count_call();
  const char *always = getenv("CUDA_STAND_IN_FAIL");
  if (always && !strncmp(always, calling, length) && always[length] == ':')
    return atoi(always + length + 1);
  if (failure.code && !strcmp(failure.name, calling) && failure.skip-- == 0)
    return failure.code;
  if (forked && strcmp(calling, "cuDriverGetVersion"))
    return NOT_INITIALIZED;
  REQUIRE(needs < DRIVER || initialized, NOT_INITIALIZED, "cuInit has not been called");
  REQUIRE(needs < CONTEXT || current(), INVALID_CONTEXT, "no context is current");
  bool switches = strstr(calling, "Current") || strstr(calling, "Exchange");
  return needs == CONTEXT && !switches ? current()->lost : SUCCESS;
}

Result take_work_failure(void) {
  Result code = work_failure;
  work_failure = SUCCESS;
  return code;
}

void *create(Kind kind, size_t size) {
  Object *object = calloc(1, size);
  *object = (Object){kind, current()};
  live[kind]++;
  return object;
}

void destroy(void *object) {
  live[((Object *)object)->kind]--;
  ((Object *)object)->kind = DEAD;
}

// Makes one call of a function fail, with no effect, after skip calls of it have gone through.
void standInFail(const char *name, int skip, Result code) {
  LOCKED;
  snprintf(failure.name, sizeof failure.name, "%s", name);
  failure.skip = skip;
  failure.code = code;
}

// Makes the next fill, copy or kernel that runs fail. Unlike a GPU, the context recovers.
void standInFailWork(Result code) {
  LOCKED;
  work_failure = code;
}

// Ends the first device's context for good, as a fault in a kernel does on a GPU.
void standInLoseContext(Result code) {
  LOCKED;
  context_of(0)->lost = code;
}

// Writes a line such as "2 stream" for each kind of thing that exists.
void standInLive(char *text, int size) {
  static const char *const names[KINDS] = {
      "",       "memory", "stream",      "event",   "graph",       "executable",
      "module", "handle", "reservation", "mapping", "registration"};
  LOCKED;
  *text = 0;
  for (int kind = MEMORY, used = 0; kind < KINDS && used < size; kind++)
    if (live[kind])
      used += snprintf(text + used, size - used, "%d %s\n", live[kind], names[kind]);
}

// Writes a line such as "2 cuMemMap" for each function that was called since it was last asked.
void standInCalls(char *text, int size) {
  LOCKED;
  *text = 0;
  for (int i = 0, used = 0; *calls[i].name && used < size; i++) {
    if (calls[i].count)
      used += snprintf(text + used, size - used, "%lu %s\n", calls[i].count, calls[i].name);
    calls[i].count = 0;
  }
}

// Writes a line for each misuse since it was last asked. They also go to standard error.
void standInViolations(char *text, int size) {
  LOCKED;
  snprintf(text, size, "%s", violations);
  *violations = 0;
}
