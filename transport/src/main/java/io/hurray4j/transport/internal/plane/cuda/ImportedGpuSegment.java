package io.hurray4j.transport.internal.plane.cuda;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.runtime.DeviceException;
import io.hurray4j.runtime.interop.DescriptorBudget;
import io.hurray4j.runtime.interop.DeviceQuota;
import io.hurray4j.transport.internal.unix.SegmentFile;
import io.hurray4j.transport.internal.unix.SideChannel;
import io.hurray4j.transport.internal.wire.MessageCodec;
import io.hurray4j.transport.internal.wire.Refusal;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A GPU segment that the peer sent. It is mapped once, and stays so until it has been retired and
 * no buffer in it is held. All of it counts against the limits while any buffer is held, since that
 * keeps it alive whatever the peer does. Usable from any thread.
 */
final class ImportedGpuSegment {
  /** How the locators of one segment all describe it. */
  record Terms(long byteSize, MemoryClass memoryClass, boolean writable) {
    @Override
    public String toString() {
      return byteSize + " bytes, " + memoryClass + (writable ? ", writable" : ", read-only");
    }
  }

  private final String name;
  private final SegmentFile file;
  private final DeviceQuota quota;
  // Held across the driver's calls, which this object's own lock never is.
  private final Object opening = new Object();
  private @Nullable Terms terms;
  private DeviceQuota.@Nullable Mapping mapping;
  private @Nullable Refusal unusable;
  private boolean keepsDescriptor;
  private boolean charged;
  private boolean retired;
  private int holders;

  /** Takes over the descriptor, which it keeps only until it is mapped. */
  ImportedGpuSegment(SideChannel.Arrival arrival, DeviceQuota quota) {
    this.name = "GPU segment " + Unsigned.text(arrival.segmentId());
    this.file = new SegmentFile(arrival.descriptor());
    this.quota = quota;
    this.keepsDescriptor = arrival.descriptor() >= 0 && DescriptorBudget.SEGMENT.tryAcquire(1);
    if (!keepsDescriptor) {
      file.closeDescriptor();
      unusable = cannotMap(DescriptorBudget.describeShortage());
    }
  }

  private Refusal cannotMap(@Nullable String why) {
    return new Refusal(Rule.DEVICE_UNAVAILABLE, "cannot map " + name + ": " + why);
  }

  /** Adds a holder, and returns whether {@link #open} will return at once. */
  synchronized boolean hold(Terms claimed) throws Refusal {
    if (unusable != null) {
      throw unusable;
    }
    if (terms != null && !terms.equals(claimed)) {
      throw MessageCodec.malformed(
          MessageCodec.ENVELOPE, name + " was " + terms + "; a locator says " + claimed);
    }
    terms = claimed;
    holders++;
    if (mapping != null && !charged) {
      charged = quota.tryReserve(claimed.byteSize);
    }
    return mapping != null && charged;
  }

  /** Has {@code worker} open it for a holder, whose own call to {@link #open} reports a failure. */
  synchronized void openSoon(Executor worker) {
    if (holders == 1) {
      holders++;
      worker.execute(
          () -> {
            try {
              open();
            } catch (Refusal | RuntimeException foundAgainByTheHolder) {
              // Nobody could be told here.
            } finally {
              release();
            }
          });
    }
  }

  /** Returns the mapping to a holder. Unless {@link #hold} returned true, it may block. */
  DeviceQuota.Mapping open() throws Refusal {
    synchronized (this) {
      if (mapping != null && charged) {
        return mapping;
      }
    }
    synchronized (opening) {
      charge();
      return map();
    }
  }

  private void charge() {
    long byteSize;
    synchronized (this) {
      if (charged) {
        return;
      }
      byteSize = requireNonNull(terms).byteSize;
    }
    quota.reserve(byteSize);
    synchronized (this) {
      if (charged) { // Another holder found room meanwhile.
        quota.refund(byteSize);
      }
      charged = true;
    }
  }

  // A want of room is thrown as it is, and the next locator tries again.
  private DeviceQuota.Mapping map() throws Refusal {
    Terms claimed;
    synchronized (this) {
      if (unusable != null) {
        throw unusable;
      } else if (mapping != null) {
        return mapping;
      }
      claimed = requireNonNull(terms);
    }
    try {
      DeviceQuota.Mapping made =
          quota.map(file.descriptor(), claimed.memoryClass, claimed.byteSize, claimed.writable);
      synchronized (this) {
        mapping = made;
        closeDescriptor();
      }
      return made;
    } catch (DeviceException e) {
      synchronized (this) {
        unusable = cannotMap(e.getMessage());
        closeDescriptor();
        throw unusable;
      }
    }
  }

  synchronized void release() {
    holders--;
    disposeIfIdle();
  }

  /** Notes that it will not be named again. */
  synchronized void retire() {
    retired = true;
    disposeIfIdle();
  }

  private void disposeIfIdle() {
    if (holders > 0) {
      return;
    }
    if (retired) {
      closeDescriptor();
      if (mapping != null) {
        mapping.unmap();
        mapping = null;
      }
    }
    if (charged) {
      charged = false;
      quota.refund(requireNonNull(terms).byteSize);
    }
  }

  private void closeDescriptor() {
    if (keepsDescriptor) {
      keepsDescriptor = false;
      file.closeDescriptor();
      DescriptorBudget.release(1);
    }
  }
}
