package io.hurray4j.transport.internal.store;

import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.interop.DeviceLoan;
import io.hurray4j.runtime.interop.HostMemory;
import io.hurray4j.runtime.interop.Lendable;
import io.hurray4j.runtime.interop.Segment;
import io.hurray4j.runtime.interop.SharedRange;
import io.hurray4j.transport.Holder;
import io.hurray4j.transport.Peer;
import io.hurray4j.transport.internal.connection.Workers;
import io.hurray4j.transport.internal.receive.Origin;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The connections that have fetched from a store, and what their leases keep it from freeing. The
 * leases are read only when someone asks, so a fetch pays nothing. The store's lock guards it.
 */
final class Readers {
  /** A buffer in one of the store's segments. */
  private record Place(Segment segment, long offset, long byteSize, boolean isOnHost) {}

  private final Set<Origin> connections = Collections.newSetFromMap(new WeakHashMap<>());
  private final KeyTable keys;
  private final StoreMemory memory;

  Readers(KeyTable keys, StoreMemory memory) {
    this.keys = keys;
    this.memory = memory;
  }

  void add(Origin connection) {
    connections.add(connection);
  }

  /**
   * Returns the clients that pin memory, the worst first. One that holds only current tensors is
   * among them if those share a segment with old ones, since they cannot be moved.
   */
  List<Holder> holders() {
    Set<Place> current = currentPlaces();
    Map<Segment, Long> staleBytes = memory.staleBytes();
    List<Holder> holders = new ArrayList<>();
    for (Origin connection : connections) {
      Set<Place> held = new HashSet<>();
      connection.forEachLease(lent -> addPlace(lent, held));
      Set<Segment> segments = new HashSet<>();
      long heldBytes = 0;
      long pinnedBytes = 0;
      for (Place place : held) {
        long oldBytes = current.contains(place) ? 0 : place.byteSize;
        heldBytes += oldBytes;
        if (!place.isOnHost) {
          pinnedBytes += oldBytes; // A GPU segment's other ranges are reused.
        } else if (segments.add(place.segment)) {
          pinnedBytes += staleBytes.getOrDefault(place.segment, 0L);
        }
      }
      if (pinnedBytes > 0) {
        Peer peer = connection.peer();
        holders.add(new Holder(peer.connectionId(), peer.processId(), heldBytes, pinnedBytes));
      }
    }
    holders.sort(
        Comparator.comparingLong(Holder::pinnedBytes)
            .reversed()
            .thenComparingLong(Holder::connectionId));
    return holders;
  }

  private Set<Place> currentPlaces() {
    Set<Place> places = new HashSet<>();
    for (StoredTensor stored : keys.withPrefix("", null).toList()) {
      stored.packed.forEach(packed -> addPlace(packed, places));
      for (DeviceBuffer buffer : StoreDevices.shareable(stored.parts)) {
        DeviceLoan loan = DeviceLoan.of(buffer, Workers::free);
        addPlace(loan, places);
        loan.release();
      }
    }
    return places;
  }

  private void addPlace(Lendable lent, Set<Place> places) {
    if (lent instanceof HostMemory host) {
      addPlace(host.sharedRange(), host.byteSize(), true, places);
    } else if (lent instanceof DeviceLoan loan) {
      addPlace(loan.sharedRange(), loan.handle().byteSize(), false, places);
    }
  }

  private void addPlace(
      @Nullable SharedRange range, long byteSize, boolean isOnHost, Set<Place> places) {
    Allocator store = memory.allocator();
    if (range != null && store.equals(range.segment().owner())) {
      places.add(new Place(range.segment(), range.offset(), byteSize, isOnHost));
    }
  }
}
