package io.hurray4j.transport.internal.connection;

import io.netty.util.concurrent.FastThreadLocal;
import io.netty.util.internal.InternalThreadLocalMap;

/**
 * A visit to Netty on a thread of the application's. Making a channel, or loading a class, leaves
 * thread-locals behind, which would keep Netty's class loader alive; closing this removes them,
 * unless the thread had some.
 */
public final class CallerThread implements AutoCloseable {
  private final boolean usedNetty = usesNetty();

  /** Returns whether the current thread has Netty's thread-locals, and gives it none. */
  static boolean usesNetty() {
    return InternalThreadLocalMap.getIfSet() != null;
  }

  @Override
  public void close() {
    if (!usedNetty) {
      FastThreadLocal.removeAll();
    }
  }
}
