package io.hurray4j.transport.internal.store;

import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.internal.connection.Composites;
import io.hurray4j.transport.internal.connection.Workers;
import io.hurray4j.transport.internal.receive.Origin;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Tensors that are to replace their keys together. It has a share of each until it is closed. */
final class Update implements AutoCloseable {
  private final Map<String, List<Tensor>> tensors = new LinkedHashMap<>();
  private final @Nullable String replacedPrefix;
  private final @Nullable Origin origin;

  /**
   * An update from a client's connection; or if {@code origin} is null, from the application.
   *
   * @param replacedPrefix the prefix whose other keys it deletes, or null to delete none
   */
  Update(
      Map<String, List<Tensor>> offered, @Nullable String replacedPrefix, @Nullable Origin origin) {
    this.replacedPrefix = replacedPrefix;
    this.origin = origin;
    try {
      offered.forEach((key, parts) -> tensors.put(key, Composites.share(parts)));
    } catch (RuntimeException | Error failure) {
      close();
      throw failure;
    }
  }

  Map<String, List<Tensor>> tensors() {
    return tensors;
  }

  @Nullable String replacedPrefix() {
    return replacedPrefix;
  }

  @Nullable Origin origin() {
    return origin;
  }

  /** Returns every buffer that is ordinary or shared host memory, and not empty. */
  List<Bytes> hostBuffers() {
    List<Bytes> buffers = new ArrayList<>();
    tensors.values().forEach(parts -> buffers.addAll(StoredTensor.hostBuffers(parts)));
    return buffers;
  }

  @Override
  public void close() {
    tensors.values().forEach(Workers::close);
  }
}
