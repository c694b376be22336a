// Stream capture, as far as another library's matters to us: it records nothing, and it is lost
// when a thread makes a call that its capture mode forbids. The documentation does not list those
// calls, so here they are all that allocate, free, map, wait or query.
#include "stand_in.h"
#include <pthread.h>

typedef enum { GLOBAL, THREAD_LOCAL, RELAXED } Mode;

static __thread Mode thread_mode = GLOBAL;
static struct {
  Stream *stream;
  Mode mode;
  pthread_t thread;
  bool invalidated;
} capture;

Result unsafe_in_capture(void) {
  if (!capture.stream || thread_mode == RELAXED)
    return SUCCESS;
  bool forbidden = pthread_equal(capture.thread, pthread_self())
                       ? capture.mode != RELAXED
                       : capture.mode == GLOBAL && thread_mode == GLOBAL;
  capture.invalidated |= forbidden;
  REQUIRE(!forbidden, CAPTURE_UNSUPPORTED, "a capture forbids this call");
  return SUCCESS;
}

Result cuThreadExchangeStreamCaptureMode(Mode *mode) {
  ENTER(CONTEXT);
  REQUIRE(mode && *mode <= RELAXED, INVALID_VALUE, "no such mode");
  Mode previous = thread_mode;
  thread_mode = *mode;
  *mode = previous;
  return SUCCESS;
}

Result cuStreamBeginCapture_v2(Stream *stream, Mode mode) {
  ENTER(CONTEXT);
  REQUIRE(resolve_stream(stream) == stream, CAPTURE_UNSUPPORTED, "the default stream");
  REQUIRE_OWN(stream, STREAM);
  REQUIRE(mode <= RELAXED, INVALID_VALUE, "no such mode");
  REQUIRE(!capture.stream, NOT_SUPPORTED, "the stand-in has one capture at a time");
  capture.stream = stream;
  capture.mode = mode;
  capture.thread = pthread_self();
  capture.invalidated = false;
  return SUCCESS;
}

Result cuStreamIsCapturing(Stream *stream, int *status) {
  ENTER(CONTEXT);
  stream = resolve_stream(stream);
  REQUIRE_OWN(stream, STREAM);
  *status = stream == capture.stream ? 1 + capture.invalidated : 0;
  return SUCCESS;
}

// A GPU would record a copy, a fill or an event in the graph, where our callers mean it to run.
Result conflicts_with_capture(const Stream *stream) {
  bool conflicts = capture.stream && (stream ? stream == capture.stream
                                             : ((Object *)capture.stream)->context == current());
  capture.invalidated |= conflicts;
  REQUIRE(!conflicts, CAPTURE_UNSUPPORTED, "a stream is being captured");
  return SUCCESS;
}

Result cuGraphCreate(void **result, unsigned flags);

Result cuStreamEndCapture(Stream *stream, void **graph) {
  {
    ENTER(CONTEXT);
    REQUIRE(stream && stream == capture.stream, ILLEGAL_STATE, "the stream is not capturing");
    REQUIRE(capture.mode == RELAXED || pthread_equal(capture.thread, pthread_self()), ILLEGAL_STATE,
            "another thread began this capture");
    capture.stream = NULL;
    *graph = NULL;
    if (capture.invalidated)
      return CAPTURE_INVALIDATED;
  }
  return cuGraphCreate(graph, 0);
}
