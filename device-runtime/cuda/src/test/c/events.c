// Events. A GPU makes progress unasked, so polling one for long enough counts as waiting for it.
#include "stand_in.h"
#include <time.h>

enum { DISABLE_TIMING = 2, INTERPROCESS = 4, ALL_FLAGS = 7 };
enum { PATIENT_QUERIES = 4, PATIENT_MILLISECONDS = 50 };

static int64_t milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

// Counts a query, and returns whether the caller has polled for long enough.
bool is_patient(int *queries, int64_t *first_query) {
  if (!(*queries)++)
    *first_query = milliseconds();
  return *queries >= PATIENT_QUERIES && milliseconds() - *first_query >= PATIENT_MILLISECONDS;
}

// Finds what the event's latest record captured.
static Result captured(const Event *event, Point *point) {
  REQUIRE_LIVE(event, EVENT);
  *point = event->point;
  if (event->peer) {
    REQUIRE(!event->shared->destroyed, INVALID_HANDLE, "the exporter has destroyed this event");
    *point = (Point){NULL, event->shared->recorded, event->shared, event->peer};
  }
  return SUCCESS;
}

Result cuEventCreate(Event **result, unsigned flags) {
  ENTER(CONTEXT);
  REQUIRE(flags <= ALL_FLAGS && (!(flags & INTERPROCESS) || flags & DISABLE_TIMING), INVALID_VALUE,
          "these flags do not go together");
  Shared *shared = NULL;
  if (flags & INTERPROCESS && !(shared = new_shared(current()->id)))
    return OUT_OF_MEMORY;
  *result = create(EVENT, sizeof(Event));
  (*result)->shared = shared;
  return SUCCESS;
}

Result cuEventRecord(Event *event, Stream *stream) {
  ENTER(CONTEXT);
  REQUIRE_OWN(event, EVENT);
  REQUIRE_STREAM(stream);
  REQUIRE(!event->peer, NOT_SUPPORTED, "the stand-in records an event only where it was made");
  if (event->shared) {
    uint64_t record = ++event->shared->recorded;
    if (is_reached(end_of(stream)))
      event->shared->completed = record;
    else
      enqueue(stream, NULL, NULL, 0)->signal = (Point){.position = record, .shared = event->shared};
  }
  event->point = end_of(stream);
  event->queries = 0;
  return SUCCESS;
}

Result cuEventQuery(Event *event) {
  ENTER(CONTEXT);
  TRY(unsafe_in_capture());
  Point point;
  TRY(captured(event, &point));
  if (is_patient(&event->queries, &event->first_query) && advance(point) && !is_reached(point))
    return ILLEGAL_STATE; // Its exporter has died.
  return is_reached(point) ? event->object.context->fault : NOT_READY;
}

Result cuEventSynchronize(Event *event) {
  ENTER(CONTEXT);
  TRY(unsafe_in_capture());
  Point point;
  TRY(captured(event, &point));
  return wait_for(point, event->object.context);
}

Result cuStreamWaitEvent(Stream *stream, Event *event, unsigned flags) {
  ENTER(CONTEXT);
  REQUIRE_STREAM(stream);
  REQUIRE(!flags, INVALID_VALUE, "flags must be 0 outside a capture");
  Point point;
  TRY(captured(event, &point));
  enqueue(stream, NULL, NULL, 0)->after = point;
  return SUCCESS;
}

Result cuEventDestroy_v2(Event *event) {
  ENTER(CONTEXT);
  REQUIRE_LIVE(event, EVENT);
  if (event->peer) {
    event->shared->opens--;
  } else if (event->shared) {
    if (is_open_elsewhere(event->shared))
      violation(SUCCESS, "another process has this event open");
    event->shared->destroyed = true;
  }
  destroy(event);
  return SUCCESS;
}
