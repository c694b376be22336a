// Events. A GPU makes progress unasked, so polling one for long enough counts as waiting for it.
#include "stand_in.h"
#include <time.h>

enum { ALL_FLAGS = 3 };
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

Result cuEventCreate(Event **result, unsigned flags) {
  ENTER(CONTEXT);
  REQUIRE(flags <= ALL_FLAGS, NOT_SUPPORTED, "the stand-in has no events between processes");
  *result = create(EVENT, sizeof(Event));
  return SUCCESS;
}

Result cuEventRecord(Event *event, Stream *stream) {
  ENTER(CONTEXT);
  REQUIRE_OWN(event, EVENT);
  REQUIRE_STREAM(stream);
  event->point = end_of(stream);
  event->queries = 0;
  return SUCCESS;
}

Result cuEventQuery(Event *event) {
  ENTER(CONTEXT);
  TRY(unsafe_in_capture());
  REQUIRE_LIVE(event, EVENT);
  if (is_patient(&event->queries, &event->first_query))
    advance(event->point);
  return is_reached(event->point) ? event->object.context->fault : NOT_READY;
}

Result cuEventSynchronize(Event *event) {
  ENTER(CONTEXT);
  TRY(unsafe_in_capture());
  REQUIRE_LIVE(event, EVENT);
  return wait_for(event->point, event->object.context);
}

Result cuStreamWaitEvent(Stream *stream, Event *event, unsigned flags) {
  ENTER(CONTEXT);
  REQUIRE_STREAM(stream);
  REQUIRE(!flags, INVALID_VALUE, "flags must be 0 outside a capture");
  REQUIRE_LIVE(event, EVENT);
  enqueue(stream, NULL, NULL, 0)->after = event->point;
  return SUCCESS;
}

Result cuEventDestroy_v2(Event *event) {
  ENTER(CONTEXT);
  REQUIRE_LIVE(event, EVENT);
  destroy(event);
  return SUCCESS;
}
