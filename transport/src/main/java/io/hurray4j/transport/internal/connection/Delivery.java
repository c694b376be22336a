package io.hurray4j.transport.internal.connection;

import io.netty.util.ReferenceCounted;

/** A put or a request on its way to the application, which has to be told what became of it. */
public interface Delivery extends ReferenceCounted {
  /** The application threw, or nothing took it: the peer gets an error with {@code reason}. */
  void failed(String reason);

  /** The call that delivered it has returned. It runs once, on the session's thread. */
  void delivered();

  /** Holds later deliveries back, while a handler on another thread has this one. */
  void holdLaterOnes(boolean held);
}
