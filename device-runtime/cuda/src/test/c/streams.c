// Streams. Work stays pending until something waits for it, and then only what must run does.
#include "stand_in.h"
#include <pthread.h>

enum { NON_BLOCKING = 1, LEGACY_STREAM = 1 };

struct Stream {
  Object object;
  Work *first, *last;
  uint64_t enqueued, done;
  int queries;
  int64_t first_query;
  Stream *next;
};

typedef struct {
  void (*function)(void *);
  void *argument;
  enum { WAITING, RUNNING, RETURNED } state;
} HostCall;

static Stream *streams;

// Gives the current context's default stream for 0 and CU_STREAM_LEGACY. All other streams here are
// non-blocking, so it is ordered with none of them.
Stream *resolve_stream(Stream *stream) {
  static Stream defaults[DEVICES];
  if ((uintptr_t)stream > LEGACY_STREAM)
    return stream;
  stream = &defaults[current()->id];
  if (!stream->object.kind) {
    *stream = (Stream){.object = {STREAM, current()}, .next = streams};
    streams = stream;
  }
  return stream;
}

Work *enqueue(Stream *stream, Result (*run)(const Work *, Context *), const void *arguments,
              size_t size) {
  Work *work = calloc(1, sizeof(Work) + size);
  work->run = run;
  if (size)
    memcpy(work->arguments, arguments, size);
  *(stream->first ? &stream->last->next : &stream->first) = work;
  stream->enqueued++;
  stream->queries = 0;
  return stream->last = work;
}

Point end_of(Stream *stream) { return (Point){.stream = stream, .position = stream->enqueued}; }

bool is_reached(Point point) { return !point.stream || point.stream->done >= point.position; }

static void run_first(Stream *stream) {
  Work *work = stream->first;
  Context *context = stream->object.context;
  Result result = SUCCESS;
  if (work->run && !(result = take_work_failure()))
    result = work->run(work, context);
  if (!context->fault)
    context->fault = result;
  stream->first = work->next;
  stream->done++;
  free(work);
}

static void *call_on_host(void *argument) {
  HostCall *call = argument;
  call->function(call->argument);
  LOCKED;
  call->state = RETURNED;
  return NULL;
}

// Starts a host function if that is due, and returns whether it has returned.
static bool has_returned(HostCall *call) {
  pthread_t thread;
  if (call->state == WAITING && !pthread_create(&thread, NULL, call_on_host, call)) {
    pthread_detach(thread);
    call->state = RUNNING;
  }
  return call->state == RETURNED;
}

// Runs what comes before a point. Returns false while a host function has yet to return.
bool advance(Point point) {
  while (!is_reached(point)) {
    Work *first = point.stream->first;
    if (!advance(first->after) || (first->on_host && !has_returned((HostCall *)first->arguments)))
      return false;
    run_first(point.stream);
  }
  return true;
}

Result wait_for(Point point, Context *context) {
  while (!advance(point))
    pause_unlocked();
  Result fault = context->fault;
  context->fault = SUCCESS;
  return fault;
}

Result cuStreamCreate(Stream **result, unsigned flags) {
  ENTER(CONTEXT);
  REQUIRE(flags == NON_BLOCKING, NOT_SUPPORTED,
          "the stand-in orders no stream with the default one");
  *result = create(STREAM, sizeof(Stream));
  (*result)->next = streams;
  streams = *result;
  return SUCCESS;
}

Result cuStreamSynchronize(Stream *stream) {
  ENTER(CONTEXT);
  stream = resolve_stream(stream);
  REQUIRE_LIVE(stream, STREAM);
  TRY(conflicts_with_capture(stream));
  TRY(unsafe_in_capture());
  return wait_for(end_of(stream), stream->object.context);
}

Result cuStreamQuery(Stream *stream) {
  ENTER(CONTEXT);
  REQUIRE_STREAM(stream);
  TRY(unsafe_in_capture());
  if (is_patient(&stream->queries, &stream->first_query))
    advance(end_of(stream));
  return is_reached(end_of(stream)) ? current()->fault : NOT_READY;
}

// Waits for the work so far on every stream of the context.
Result cuCtxSynchronize(void) {
  ENTER(CONTEXT);
  TRY(conflicts_with_capture(NULL));
  size_t count = 0;
  for (Stream *stream = streams; stream; stream = stream->next)
    count++;
  Point ends[count + 1];
  count = 0;
  for (Stream *stream = streams; stream; stream = stream->next)
    if (stream->object.context == current())
      ends[count++] = end_of(stream);
  while (count)
    TRY(wait_for(ends[--count], current()));
  return SUCCESS;
}

// With usleep as its function, this is how a test keeps a stream busy.
Result cuLaunchHostFunc(Stream *stream, void (*function)(void *), void *argument) {
  ENTER(CONTEXT);
  REQUIRE_STREAM(stream);
  REQUIRE(function, INVALID_VALUE, "no function");
  HostCall call = {function, argument, WAITING};
  enqueue(stream, NULL, &call, sizeof call)->on_host = true;
  return SUCCESS;
}

// Pending work still runs, as on a GPU.
Result cuStreamDestroy_v2(Stream *stream) {
  ENTER(CONTEXT);
  REQUIRE((uintptr_t)stream > LEGACY_STREAM, INVALID_HANDLE, "the default stream");
  REQUIRE_LIVE(stream, STREAM);
  destroy(stream);
  while (!advance(end_of(stream)))
    pause_unlocked();
  Stream **link = &streams;
  while (*link != stream)
    link = &(*link)->next;
  *link = stream->next;
  return SUCCESS;
}
