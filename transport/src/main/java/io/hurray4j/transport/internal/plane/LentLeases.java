package io.hurray4j.transport.internal.plane;

import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.runtime.interop.Lendable;
import io.hurray4j.transport.internal.metrics.ConnectionMetrics;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.wire.Refusal;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The buffers that the peer has from us. Until a lease ends, its memory is not reused or written.
 * Ids count up, so the leases lie in pages, and one costs the heap a slot and no object.
 */
public final class LentLeases {
  private static final int PAGE_SHIFT = 5;
  private static final int PAGE_SLOTS = 1 << PAGE_SHIFT;

  private static final int PAGE_HEAP_BYTES = 256;

  private static final class Page {
    final @Nullable Lendable[] slots = new Lendable[PAGE_SLOTS];
    int live;
  }

  private final ConnectionMetrics metrics;

  // The page of the latest id is not in the map, so it may be empty.
  private final Map<Long, Page> earlier = new ConcurrentHashMap<>();
  private volatile Page latest = new Page();
  private long lastId;

  public LentLeases(ConnectionMetrics metrics) {
    this.metrics = metrics;
  }

  /** Returns about how much heap the live leases take. */
  long heapBytes() {
    return (long) earlier.size() * PAGE_HEAP_BYTES;
  }

  /** Starts a lease, and returns the locator that is to name it. */
  public Envelope.Builder start(Lendable lent) {
    if (slot(lastId + 1) == 0 && latest.live > 0) {
      earlier.put(lastId >>> PAGE_SHIFT, latest);
      latest = new Page();
    }
    latest.slots[slot(++lastId)] = lent;
    latest.live++;
    metrics.leases(1);
    return Envelope.newBuilder().setKind(Envelope.Kind.LOCATE).setLeaseId(lastId);
  }

  /**
   * Shows {@code reader} what is lent, for a report. Any thread may call it, and takes no lock: a
   * lease that starts or ends meanwhile may be missed or shown twice, so its memory must not be
   * used.
   */
  public void forEach(Consumer<Lendable> reader) {
    Stream.concat(Stream.of(latest), earlier.values().stream())
        .flatMap(page -> Arrays.stream(page.slots))
        .filter(Objects::nonNull)
        .forEach(reader);
  }

  public void onRelease(Envelope release) throws Refusal {
    long id = release.getLeaseId();
    long last = id + release.getMoreLeases();
    do {
      remove(id).endLease(true);
    } while (id++ != last);
  }

  private Lendable remove(long id) throws Refusal {
    long index = id >>> PAGE_SHIFT;
    boolean isLatest = index == lastId >>> PAGE_SHIFT;
    Page page = isLatest ? latest : earlier.get(index);
    Lendable lent = page == null ? null : page.slots[slot(id)];
    if (page == null || lent == null) {
      throw new Refusal(Rule.LEASE_UNKNOWN, "lease " + Unsigned.text(id) + " is not live");
    }
    page.slots[slot(id)] = null;
    if (--page.live == 0 && !isLatest) {
      earlier.remove(index);
    }
    metrics.leases(-1);
    return lent;
  }

  public void end() {
    earlier.values().forEach(this::cutOff);
    earlier.clear();
    cutOff(latest);
    latest = new Page();
  }

  private void cutOff(Page page) {
    for (Lendable lent : page.slots) {
      if (lent != null) {
        lent.endLease(false);
      }
    }
    metrics.leases(-page.live);
  }

  private static int slot(long id) {
    return (int) id & (PAGE_SLOTS - 1);
  }
}
