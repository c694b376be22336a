package io.hurray4j.transport.internal.plane.segment;

import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.transport.internal.unix.SideChannel;
import io.hurray4j.transport.internal.wire.Refusal;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The peer's segments of one kind, from their arrival until they are retired. Only the session's
 * thread changes it; any may call {@link #forEach} and {@link #sum}.
 */
public final class LiveSegments<S> {
  private final Map<Long, S> byId = new ConcurrentHashMap<>();
  private final Function<SideChannel.Arrival, S> importer;

  /** Segments that {@code importer} makes, which takes over each file descriptor. */
  public LiveSegments(Function<SideChannel.Arrival, S> importer) {
    this.importer = importer;
  }

  boolean contains(long id) {
    return byId.containsKey(id);
  }

  int count() {
    return byId.size();
  }

  void add(SideChannel.Arrival arrival) {
    byId.put(arrival.segmentId(), importer.apply(arrival));
  }

  /** Returns a segment, or refuses the envelope that names one which is not live. */
  public S find(long id) throws Refusal {
    S segment = byId.get(id);
    if (segment == null) {
      throw new Refusal(
          Rule.SEGMENT_UNKNOWN,
          "segment " + Unsigned.text(id) + " has not come on the side channel, or was retired");
    }
    return segment;
  }

  /** Forgets a segment and returns it, or null if it was not live. */
  public @Nullable S remove(long id) {
    return byId.remove(id);
  }

  public void forEach(Consumer<S> action) {
    byId.values().forEach(action);
  }

  public long sum(ToLongFunction<S> value) {
    return byId.values().stream().mapToLong(value).sum();
  }

  public void clear() {
    byId.clear();
  }
}
