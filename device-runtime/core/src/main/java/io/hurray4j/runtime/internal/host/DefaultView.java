package io.hurray4j.runtime.internal.host;

import io.hurray4j.runtime.View;
import io.hurray4j.runtime.internal.ownership.Watched;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;

/**
 * Implements {@link View} with a confined arena, which makes the segment unusable once the view
 * closes. Closing a confined arena costs nanoseconds, where closing a shared one stops every
 * thread. The arena owns no memory: a reference count does.
 */
public final class DefaultView extends Watched implements View {
  private final Arena arena = Arena.ofConfined();

  private final MemorySegment segment;
  private final MemoryLayout element;
  private final Runnable onClose;
  private volatile boolean closed;

  @SuppressWarnings("restricted") // onClose is what lets the memory go.
  public DefaultView(MemorySegment memory, MemoryLayout element, Runnable onClose) {
    MemorySegment scoped = memory.reinterpret(arena, null);
    // On JDK 21, reinterpret makes a read-only segment writable.
    this.segment = memory.isReadOnly() ? scoped.asReadOnly() : scoped;
    this.element = element;
    this.onClose = onClose;
    watch();
  }

  @Override
  public MemorySegment segment() {
    if (!arena.scope().isAlive()) {
      throw new IllegalStateException("the view is closed");
    }
    return segment;
  }

  @Override
  public MemoryLayout element() {
    return element;
  }

  @Override
  public long length() {
    return segment().byteSize() / element.byteSize();
  }

  @Override
  public void close() {
    if (arena.scope().isAlive()) {
      arena.close(); // Throws on another thread, and then the view stays open.
      closed = true;
      unwatch();
      onClose.run();
    }
  }

  @Override
  protected boolean isOpen() {
    return !closed;
  }

  @Override
  protected long heldBytes() {
    return segment.byteSize();
  }

  @Override
  protected String leakName() {
    return "View";
  }

  @Override
  protected Runnable leakAction() {
    return onClose;
  }

  // Every slice and ByteBuffer of the segment refers to the scope, and may outlive the view.
  @Override
  protected Object referent() {
    return arena.scope();
  }
}
