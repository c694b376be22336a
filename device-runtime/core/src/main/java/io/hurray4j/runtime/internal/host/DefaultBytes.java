package io.hurray4j.runtime.internal.host;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.View;
import io.hurray4j.runtime.WouldCopyException;
import io.hurray4j.runtime.internal.ownership.Fields;
import io.hurray4j.runtime.internal.ownership.Watched;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@link Bytes}: one reference to a {@link Storage}. Only this class makes memory
 * writable.
 *
 * <p>There is no lock. A writer sets {@code WRITING} and then reads the reference count; a sharer
 * raises the count and then reads the state. Whichever comes second sees the other, so the writer
 * copies or the sharer is refused, and shared memory is never written.
 */
public final class DefaultBytes extends Watched implements Bytes {
  private static final VarHandle STATE = Fields.find(MethodHandles.lookup(), "state", int.class);
  private static final VarHandle WRITER =
      Fields.find(MethodHandles.lookup(), "awaitWriter", Runnable.class);
  private static final VarHandle STORAGE =
      Fields.find(MethodHandles.lookup(), "storage", Storage.class);
  private static final int WRITING = 1;
  private static final int CLOSED = 2;

  private volatile Storage storage;
  private volatile int state;
  private volatile @Nullable Runnable awaitWriter;

  /** A holder that takes over one reference to {@code storage}. */
  @SuppressWarnings("NullAway.Init") // The handle sets it.
  public DefaultBytes(Storage storage) {
    STORAGE.setRelease(this, storage); // A volatile write would cost every allocation a fence.
    watch();
  }

  /** Returns the storage with a new reference, under which its contents cannot change. */
  public Storage retainStorage() {
    while (true) {
      Storage current = storage;
      boolean retained = current.tryRetain();
      int now = state;
      if (retained && now == 0 && current.equals(storage)) {
        try {
          awaitWriter();
          return current;
        } catch (RuntimeException | Error failure) {
          current.release();
          throw failure;
        }
      }
      if (retained) {
        current.release();
      }
      if (now != 0) {
        throw refusal(now);
      }
    }
  }

  @Override
  public long byteSize() {
    return open().byteSize();
  }

  @Override
  public long alignment() {
    return open().alignment();
  }

  @Override
  public BufferHandle handle() {
    Storage current = open();
    return BufferHandle.of(
        current.byteSize(),
        current.alignment(),
        DeviceTag.CPU,
        SyncMode.PRODUCER_SYNCED,
        current.memoryClass());
  }

  @Override
  public boolean isUniquelyOwned() {
    Storage current = open();
    return current.isUnique() && !current.isImported();
  }

  @Override
  public boolean isResident() {
    return open().isResident();
  }

  @Override
  public Bytes share() {
    return new DefaultBytes(retainStorage());
  }

  @Override
  public Bytes slice(long offset, long byteSize) {
    if (offset % BufferHandle.MIN_ALIGNMENT != 0) {
      throw new IllegalArgumentException(
          "the offset is " + offset + "; it must be a multiple of 64");
    }
    Storage whole = retainStorage();
    try {
      return new DefaultBytes(new SliceStorage(whole, offset, byteSize));
    } catch (RuntimeException | Error failure) {
      whole.release();
      throw failure;
    }
  }

  @Override
  public View read(MemoryLayout element, AccessPolicy policy) {
    checkAccess(element, policy);
    Storage held = retainStorage();
    try {
      return new DefaultView(held.memory(policy).asReadOnly(), element, held::release);
    } catch (RuntimeException | Error failure) {
      held.release();
      throw failure;
    }
  }

  @Override
  public View write(MemoryLayout element, AccessPolicy policy) {
    checkAccess(element, policy);
    beginWrite();
    try {
      return new DefaultView(exclusiveMemory(policy), element, this::endWrite);
    } catch (RuntimeException | Error failure) {
      endWrite();
      throw failure;
    }
  }

  /**
   * Lets a device write all of the memory later. Every other access first waits for that.
   *
   * @param enqueue retains the storage for as long as it needs, and returns how to wait
   */
  public void writeLater(AccessPolicy policy, Function<Storage, Runnable> enqueue) {
    beginWrite();
    try {
      exclusiveMemory(policy);
      awaitWriter = enqueue.apply(storage);
    } finally {
      endWrite();
    }
  }

  private void awaitWriter() {
    Runnable wait = awaitWriter;
    if (wait != null) {
      wait.run();
      WRITER.compareAndSet(this, wait, null);
    }
  }

  private void beginWrite() {
    int was = (int) STATE.compareAndExchange(this, 0, WRITING);
    if (was != 0) {
      throw refusal(was);
    }
  }

  private MemorySegment exclusiveMemory(AccessPolicy policy) {
    awaitWriter();
    Storage current = storage;
    if (current.byteSize() == 0) {
      return MemorySegment.NULL;
    }
    if (current.isUnique() && !current.isImported()) {
      return current.memory(policy);
    }
    if (policy == AccessPolicy.ZERO_COPY) {
      throw new WouldCopyException(
          current.isImported()
              ? "the bytes are " + current.kind() + ", which is never written in place"
              : "the bytes are shared with another holder, an open view or a peer");
    }
    MemorySegment source = current.memory(policy);
    Storage copy = current.allocateTwin();
    try {
      ParallelCopy.copy(source, copy.memory(policy));
    } catch (InternalError cutFile) { // How the JVM reports a mapping with no file behind it.
      copy.release();
      throw cutFile;
    }
    storage = copy;
    leakActionChanged();
    current.release();
    return copy.memory(policy);
  }

  private void endWrite() {
    if (((int) STATE.getAndBitwiseAnd(this, ~WRITING) & CLOSED) != 0) {
      storage.release();
    }
  }

  @Override
  public void close() {
    int was = (int) STATE.getAndBitwiseOr(this, CLOSED);
    unwatch();
    if (was == 0) {
      storage.release();
    }
  }

  @Override
  protected boolean isOpen() {
    return (state & CLOSED) == 0;
  }

  @Override
  protected long heldBytes() {
    Storage current = storage;
    return current.isResident() ? current.byteSize() : 0;
  }

  @Override
  protected String leakName() {
    return "Bytes";
  }

  // An open write view keeps this holder reachable, so the holder never leaks before its view.
  @Override
  protected Runnable leakAction() {
    return storage::release;
  }

  private void checkAccess(MemoryLayout element, AccessPolicy policy) {
    requireNonNull(policy);
    Storage current = open();
    if (element.byteSize() == 0 || current.byteSize() % element.byteSize() != 0) {
      throw new IllegalArgumentException(
          current.byteSize()
              + " bytes are not a whole number of "
              + element.byteSize()
              + "-byte elements");
    }
    if (element.byteAlignment() > current.alignment()) {
      throw new IllegalArgumentException(
          "the element needs alignment "
              + element.byteAlignment()
              + "; the bytes have "
              + current.alignment());
    }
  }

  private Storage open() {
    if ((state & CLOSED) != 0) {
      throw refusal(CLOSED);
    }
    return storage;
  }

  private static IllegalStateException refusal(int state) {
    return new IllegalStateException(
        (state & CLOSED) != 0 ? "the bytes are closed" : "a write view is open; close it first");
  }

  @Override
  public String toString() {
    Storage current = storage;
    String owner = (state & CLOSED) != 0 ? "closed" : current.isUnique() ? "one holder" : "shared";
    return "Bytes["
        + current.byteSize()
        + " bytes, aligned to "
        + current.alignment()
        + ", "
        + current.kind()
        + ", "
        + owner
        + "]";
  }
}
