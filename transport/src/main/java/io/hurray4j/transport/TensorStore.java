package io.hurray4j.transport;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Limits;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.internal.connection.Composites;
import io.hurray4j.transport.internal.connection.Workers;
import io.hurray4j.transport.internal.receive.DefaultReceivedTensor;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Tensors by name, in memory, for a server to fill and to serve. Usable from any thread; no call
 * blocks. When it is full it refuses: it never drops what it has accepted, and a put that fails
 * leaves the earlier value of its key. Whoever creates it closes it, after its server.
 *
 * <p>It holds tensors as they came, with no copy. One in a dedicated segment is passed on with no
 * copy too; one in a client's pool is copied to whoever fetches it.
 */
public final class TensorStore implements AutoCloseable {
  private record Stored(List<Tensor> parts, long bytes, long metadataBytes) {
    void close() {
      Workers.close(parts);
    }
  }

  private final long maxBytes;
  private final Limits limits;
  private final Map<String, Stored> tensors = new LinkedHashMap<>();
  private long bytes;
  private long metadataBytes;
  private boolean closed;

  private TensorStore(long maxBytes, Limits limits) {
    if (maxBytes < 0) {
      throw new IllegalArgumentException("the limit is " + maxBytes + "; it must be 0 or more");
    }
    this.maxBytes = maxBytes;
    this.limits = requireNonNull(limits);
  }

  /** Returns an empty store for {@code maxBytes} of buffers, under the default limits. */
  public static TensorStore create(long maxBytes) {
    return create(maxBytes, Limits.defaults());
  }

  /**
   * Returns an empty store for {@code maxBytes} of buffers, {@link Limits#maxTensors()} keys, and
   * {@link Limits#maxMetadataBytes()} of keys and descriptors.
   */
  public static TensorStore create(long maxBytes, Limits limits) {
    return new TensorStore(maxBytes, limits);
  }

  /**
   * Keeps a share of {@code tensor} under {@code key}. The caller still closes it.
   *
   * @throws NoRoomException naming the bytes wanted and free, if it does not fit
   */
  public void put(String key, Tensor tensor) {
    put(key, List.of(tensor));
  }

  /**
   * The same for a composite: its head and then its members.
   *
   * @throws FormatException if they are not one whole composite
   */
  public void put(String key, List<Tensor> parts) {
    Composites.requireWhole(parts);
    keep(key, parts);
  }

  private void keep(String key, List<Tensor> parts) {
    long size = 0;
    long metadata = key.length();
    for (Tensor part : parts) {
      size += Composites.payloadBytes(part.descriptor());
      metadata += part.descriptor().encodedLength();
    }
    Stored fresh = new Stored(share(parts), size, metadata);
    Stored unused = fresh;
    try {
      unused = replace(key, fresh);
    } finally {
      if (unused != null) {
        unused.close();
      }
    }
  }

  private synchronized @Nullable Stored replace(String key, Stored fresh) {
    requireOpen();
    Stored earlier = tensors.getOrDefault(key, new Stored(List.of(), 0, 0));
    requireRoom("bytes", fresh.bytes, bytes - earlier.bytes, maxBytes);
    requireRoom(
        "bytes of keys and descriptors",
        fresh.metadataBytes,
        metadataBytes - earlier.metadataBytes,
        limits.maxMetadataBytes());
    requireRoom("keys", earlier.parts.isEmpty() ? 1 : 0, tensors.size(), limits.maxTensors());
    bytes += fresh.bytes - earlier.bytes;
    metadataBytes += fresh.metadataBytes - earlier.metadataBytes;
    return tensors.put(key, fresh);
  }

  private void requireOpen() {
    if (closed) {
      throw new IllegalStateException("the store is closed");
    }
  }

  private static void requireRoom(String unit, long wanted, long used, long limit) {
    if (wanted > limit - used) {
      throw new NoRoomException(
          "the store has no room: "
              + wanted
              + " "
              + unit
              + " wanted, "
              + (limit - used)
              + " free of "
              + limit);
    }
  }

  /**
   * Returns a share of the tensor under {@code key}, followed by its members if it is a composite;
   * or an empty list if there is none. The caller closes each.
   */
  public synchronized List<Tensor> get(String key) {
    requireOpen();
    Stored stored = tensors.get(key);
    return stored == null ? List.of() : share(stored.parts);
  }

  /** Forgets {@code key}, and returns whether it was there. */
  public synchronized boolean remove(String key) {
    Stored stored = tensors.remove(key);
    if (stored != null) {
      bytes -= stored.bytes;
      metadataBytes -= stored.metadataBytes;
      stored.close();
    }
    return stored != null;
  }

  /** Returns the keys, in the order they were first put. */
  public synchronized List<String> keys() {
    return List.copyOf(tensors.keySet());
  }

  /** Returns the size of all the buffers that it holds. */
  public synchronized long byteSize() {
    return bytes;
  }

  /**
   * Takes over a put from the pipeline, within the call that delivered it: keeps or refuses it. To
   * keep one that came by CUDA IPC, the handler needs {@link TransportOptions#deviceCopies()}.
   */
  public void accept(ReceivedTensor received) {
    if (((DefaultReceivedTensor) received).diesWithSender()) {
      received.refuse("this server cannot keep GPU memory that belongs to its client");
      return;
    }
    try (received) {
      keep(received.key(), received.parts());
    } catch (NoRoomException full) {
      ((DefaultReceivedTensor) received).refuse(full);
    }
  }

  /** Takes over a request from the pipeline, and answers it. */
  public void answer(TensorRequest request) {
    List<Tensor> parts = get(request.key());
    try (request) {
      if (!parts.isEmpty()) {
        request.respond(parts);
      }
    } finally {
      Workers.close(parts);
    }
  }

  private static List<Tensor> share(List<Tensor> parts) {
    List<Tensor> shares = new ArrayList<>(parts.size());
    try {
      parts.forEach(part -> shares.add(part.share()));
      return shares;
    } catch (RuntimeException | Error failure) {
      shares.forEach(Tensor::close);
      throw failure;
    }
  }

  /** Lets go of every tensor. Shares that were taken stay valid. */
  @Override
  public synchronized void close() {
    closed = true;
    keys().forEach(this::remove);
  }
}
