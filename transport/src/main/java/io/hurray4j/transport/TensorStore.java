package io.hurray4j.transport;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.NoRoomException;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.internal.connection.Composites;
import io.hurray4j.transport.internal.receive.DefaultReceivedTensor;
import io.hurray4j.transport.internal.store.Store;
import io.hurray4j.transport.internal.store.StoreService;
import io.hurray4j.transport.internal.verb.DefaultTensorRequest;
import io.hurray4j.transport.internal.verb.OperationVerb;
import java.util.List;
import java.util.Map;

/**
 * Tensors by name, in memory, for a server to fill and to serve. Usable from any thread. When it is
 * full it refuses: it never drops what it has accepted, and a put that fails leaves the earlier
 * value of its key. Whoever creates it closes it, after its server.
 *
 * <p>It owns its bytes. What a client lends is copied before the client is answered, into a few
 * shared segments that every client on the machine maps with no further copy. A client that fetches
 * one tensor can therefore read its neighbours, as it could by fetching them.
 */
public final class TensorStore implements AutoCloseable {
  private final Store store;
  private final StoreService service;

  private TensorStore(long maxBytes, Limits limits) {
    if (maxBytes < 0) {
      throw new IllegalArgumentException("the limit is " + maxBytes + "; it must be 0 or more");
    }
    this.store = new Store(maxBytes, requireNonNull(limits));
    this.service = new StoreService(store);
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
   * Returns where to allocate a tensor that is to be put here, so that clients map it with no copy.
   * It gives ordinary memory if there can be no segment, or if many tiny tensors have taken a page
   * each already. It closes with the store.
   */
  public Allocator allocator() {
    return store.allocator();
  }

  /**
   * Returns where to allocate on the device of {@code parent} so that a put copies nothing: the
   * store's own GPU segments, which count against {@code parent}. A put makes such a buffer
   * read-only. If the device shares no memory between processes, this is {@code parent} itself. Do
   * not close it, and close the store before {@code parent}.
   */
  public DeviceContext deviceContext(DeviceContext parent) {
    return store.deviceContext(parent);
  }

  /**
   * Keeps a share of {@code tensor} under {@code key}; or a copy, if its memory is a peer's or a
   * connection's, or is GPU memory that is not from {@link #deviceContext}. A copy on a GPU waits
   * for the work that is pending on the tensor. The caller still closes it.
   *
   * @throws NoRoomException naming the bytes wanted and free, if it does not fit
   */
  public void put(String key, Tensor tensor) {
    put(key, List.of(tensor));
  }

  /**
   * Keeps a composite, its head and then its members, as {@link #put(String, Tensor)} does.
   *
   * @throws FormatException if they are not one whole composite
   */
  public void put(String key, List<Tensor> parts) {
    Composites.requireWhole(parts);
    var unused = Text.encode(key); // No client could name a key that is not valid Unicode.
    store.put(Map.of(key, parts), null);
  }

  /**
   * Replaces all these keys at one moment, or none. The caller still closes {@code tensors}.
   *
   * @throws NoRoomException if they do not fit beside the versions that they replace
   */
  public void putAll(NamedTensors tensors) {
    store.put(OperationVerb.partsOf(tensors), null);
  }

  /**
   * Puts {@code tensors} as {@link #putAll} does, and at the same moment deletes the other keys
   * that have {@code prefix}. Returns how many those were.
   */
  public long replaceAll(String prefix, NamedTensors tensors) {
    return store.put(OperationVerb.partsOf(tensors), requireNonNull(prefix));
  }

  /**
   * Returns a share of the tensor under {@code key}, followed by its members if it is a composite;
   * or an empty list if there is none. The caller closes each.
   */
  public List<Tensor> get(String key) {
    return store.get(key);
  }

  /** Returns shares of one version of all the keys with {@code prefix}. The caller closes them. */
  public NamedTensors getAll(String prefix) {
    try (NamedTensors.Builder found = NamedTensors.builder()) {
      store.readAll(
          prefix,
          (all, version) -> {
            found.version(version);
            all.forEach((key, parts) -> found.add(key, Composites.share(parts)));
          });
      return found.build();
    }
  }

  /** Forgets {@code key}, and returns whether it was there. */
  public boolean remove(String key) {
    return store.remove(key);
  }

  /** Returns the keys, in the order they were first put. */
  public List<String> keys() {
    return store.keys();
  }

  /** Returns the clients that hold replaced or deleted tensors, those that pin most first. */
  public List<Holder> holders() {
    return store.holders();
  }

  /** Returns the size of all the buffers that it holds. */
  public long byteSize() {
    return store.usedBytes();
  }

  /** Returns the limit on {@link #byteSize()}. */
  public long maxBytes() {
    return store.maxBytes();
  }

  /**
   * Takes over a put from the pipeline, within the call that delivered it, and answers it: a large
   * one later, once another thread has copied it.
   */
  public void accept(ReceivedTensor received) {
    service.accept((DefaultReceivedTensor) received);
  }

  /** Takes over a request from the pipeline, and answers it. */
  public void answer(TensorRequest request) {
    service.answer((DefaultTensorRequest) request);
  }

  StoreService service() {
    return service;
  }

  /** Lets go of every tensor. Shares that were taken stay valid. */
  @Override
  public void close() {
    store.close();
  }
}
