package io.hurray4j.transport.internal.connection;

import io.netty.util.AbstractReferenceCounted;
import io.netty.util.ReferenceCounted;
import org.jspecify.annotations.Nullable;

/** A put or a request on its way to the application, which has to be told what became of it. */
public abstract class Delivery extends AbstractReferenceCounted {
  /** What the application has done with a delivery. */
  public enum Use {
    /** It asked for the key or the contents. */
    READ,
    /** It promised an answer. */
    DEFERRED,
    /** It answered, closed or released it. */
    FINISHED
  }

  /** Is told of each use, on the thread that made it. */
  public interface Watcher {
    void onUse(Use use);
  }

  private volatile @Nullable Watcher watcher;

  public final @Nullable Watcher watcher() {
    return watcher;
  }

  public final void setWatcher(@Nullable Watcher next) {
    watcher = next;
  }

  protected final void note(Use use) {
    Watcher current = watcher;
    if (current != null) {
      current.onUse(use);
    }
  }

  /** The application threw: the peer gets an error with {@code reason}. */
  public abstract void failed(String reason);

  /** It has passed every handler, and none took it. */
  public abstract void untaken();

  /** Has it refused if it becomes unreachable with no answer. */
  public abstract void refuseIfDropped();

  /** The application has had it. This runs at most once, on the session's thread. */
  public abstract void delivered();

  @Override
  public final ReferenceCounted touch(Object hint) {
    return this;
  }
}
