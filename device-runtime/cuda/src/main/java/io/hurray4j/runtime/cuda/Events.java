package io.hurray4j.runtime.cuda;

import static jcuda.driver.CUevent_flags.CU_EVENT_BLOCKING_SYNC;
import static jcuda.driver.CUevent_flags.CU_EVENT_DISABLE_TIMING;
import static jcuda.driver.JCudaDriver.cuEventCreate;
import static jcuda.driver.JCudaDriver.cuEventDestroy;

import java.util.ArrayDeque;
import java.util.Deque;
import jcuda.driver.CUevent;

/**
 * The events of one stream, which are used again so that recording one allocates nothing. A wait
 * that was enqueued earlier is not affected when its event is recorded anew.
 */
final class Events {
  private static final int MAX_IDLE = 64;
  // Enough for a transfer, the poller and the application to each have one.
  private static final int MADE_AT_ONCE = 4;
  // A thread that waits for one sleeps, and does not spin.
  private static final int FLAGS = CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING;

  private final Context context;
  private final Deque<CUevent> idle = new ArrayDeque<>();
  private boolean closed;

  Events(Context context) {
    this.context = context;
  }

  CUevent take() {
    synchronized (this) {
      if (!idle.isEmpty()) {
        return idle.pop();
      }
    }
    for (int i = 1; i < MADE_AT_ONCE; i++) {
      giveBack(create());
    }
    return create();
  }

  private CUevent create() {
    CUevent event = new CUevent();
    context.create("cuEventCreate", () -> cuEventCreate(event, FLAGS), () -> destroy(event));
    return event;
  }

  void giveBack(CUevent event) {
    synchronized (this) {
      if (!closed && idle.size() < MAX_IDLE) {
        idle.push(event);
        return;
      }
    }
    destroy(event);
  }

  /** Destroys the idle events. Those in use are destroyed when they are given back. */
  synchronized void close() {
    closed = true;
    if (!idle.isEmpty()) {
      try {
        destroy(idle.pop());
      } finally {
        close();
      }
    }
  }

  private void destroy(CUevent event) {
    context.call("cuEventDestroy", () -> cuEventDestroy(event));
  }
}
