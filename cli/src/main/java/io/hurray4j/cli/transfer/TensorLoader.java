package io.hurray4j.cli.transfer;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.hurray4j.cli.console.CommandException;
import io.hurray4j.cli.console.Progress;
import io.hurray4j.cli.console.Terminal;
import io.hurray4j.cli.files.Chunks;
import io.hurray4j.cli.files.Input;
import io.hurray4j.cli.files.InputFormat;
import io.hurray4j.cli.files.ItemLimit;
import io.hurray4j.cli.files.Keys;
import io.hurray4j.cli.files.RawFile;
import io.hurray4j.cli.files.TensorInput;
import io.hurray4j.cli.files.TensorList;
import io.hurray4j.cli.options.OpenDevices;
import io.hurray4j.cli.options.PlacementOptions;
import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.TensorFile;
import io.hurray4j.codec.internal.bytes.Unsigned;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.NamedTensors;
import java.io.IOException;
import java.nio.channels.ReadableByteChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Reads the tensors of one input into storage, in parallel unless it is a pipe. A file that changes
 * meanwhile fails the load. Whoever opens it closes it, before the devices.
 */
final class TensorLoader implements AutoCloseable {
  private static final String HINT = "To send any file as one uint8 tensor, use --raw with send";
  private static final TensorDescriptor RAW = TensorDescriptor.of(ElementType.UINT8, 0);

  // What a command keeps for each buffer until it ends, and for a tensor while it is loaded.
  private static final long REPORTED_BUFFER_BYTES = 280;
  private static final long LOADED_TENSOR_BYTES = 1500;
  private static final int BATCH_GROUPS = 1024;
  // Files under /proc and /sys are regular too, but their sizes say nothing.
  private static final long LEAST_TRUSTED_SIZE = 1 << 20;

  /** Finds storage. */
  interface Target {
    /** Returns the runtime for a tensor of about this size, and may first wait for room. */
    DeviceRuntime runtimeFor(double byteSize) throws IOException;
  }

  interface GroupAction {
    void accept(Group group) throws IOException;
  }

  /** A tensor, or a composite's head and members, with the key of each. */
  record Group(List<String> keys, List<Tensor> parts) implements AutoCloseable {
    String key() {
      return keys.getFirst();
    }

    @Override
    public void close() {
      parts.forEach(Tensor::close);
    }
  }

  private final ItemLimit limit = new ItemLimit();
  private final Input input;
  private final String baseKey;
  private final PlacementOptions placement;
  private final @Nullable TensorInput tensors;
  private final Progress.Bar bar;
  private final ParallelReader reader;
  private Map<String, MetadataValue> metadata = Map.of();

  // Read only when it is needed, so that a tensor from a pipe does not wait for the one after it.
  private TensorInput.@Nullable Item ahead;
  private boolean ended;
  private int position;

  private TensorLoader(
      Input input,
      String baseKey,
      PlacementOptions placement,
      @Nullable TensorInput tensors,
      long totalBytes,
      Terminal terminal) {
    this.bar = new Progress.Bar(input.baseName(), totalBytes, terminal);
    this.reader = new ParallelReader(bar);
    this.input = input;
    this.baseKey = baseKey;
    this.placement = placement;
    this.tensors = tensors;
  }

  /** Opens an input that has tensors, and the devices that they need. */
  static TensorLoader open(
      Input input,
      String baseKey,
      PlacementOptions placement,
      OpenDevices devices,
      Terminal terminal)
      throws IOException {
    InputFormat kind = InputFormat.of(input, HINT);
    long totalBytes = 0;
    // A stream in a pipe can be read only once, so there the first tensor has to speak for all.
    if (input.regularSize() > 0 || !kind.isStream()) {
      ItemLimit limit = new ItemLimit();
      TensorInput ahead = TensorInput.open(input, kind);
      for (TensorInput.Item item = ahead.next(); item != null; item = ahead.next()) {
        count(limit, item);
        totalBytes += item.descriptor().buffers().stream().mapToLong(BufferHandle::byteSize).sum();
        placement.apply(
            item.descriptor(), requireNonNullElse(item.name(), baseKey), devices::openFor);
      }
    }
    TensorLoader loader =
        new TensorLoader(
            input, baseKey, placement, TensorInput.open(input, kind), totalBytes, terminal);
    if (!kind.isStream()) {
      loader.metadata = input.tensorFile(kind).keyValues();
    }
    TensorInput.Item first = loader.peek();
    if (first != null) {
      placement.apply(first.descriptor(), baseKey, devices::openFor);
    }
    return loader;
  }

  /** Opens any input as one {@code uint8} tensor. */
  static TensorLoader openRaw(
      Input input, String key, PlacementOptions placement, OpenDevices devices, Terminal terminal)
      throws IOException {
    placement.open(devices, key);
    long size = input.regularSize();
    TensorInput whole = null;
    if (size > LEAST_TRUSTED_SIZE) {
      TensorDescriptor bytes =
          TensorDescriptor.of(ElementType.UINT8, size)
              .withBuffers(handle -> handle.withAlignment(BufferHandle.PAGE_ALIGNMENT));
      TensorFile.Item item = new TensorFile.Item(key, bytes, List.of(input.source()));
      whole = TensorInput.of(new TensorList(List.of(item), Map.of()));
    }
    return new TensorLoader(input, key, placement, whole, size, terminal);
  }

  /** Returns the next group, which the caller closes, or null after the last. */
  @Nullable Group next(Target target) throws IOException {
    List<Group> one = next(target, 1);
    return one.isEmpty() ? null : one.getFirst();
  }

  /** Reads all the remaining groups, many at a time. Each is closed after {@code action}. */
  void forEach(Target target, GroupAction action) throws IOException {
    List<Group> batch;
    do {
      batch = next(target, BATCH_GROUPS);
      try {
        for (Group group : batch) {
          action.accept(group);
        }
      } finally {
        batch.forEach(Group::close);
      }
    } while (!batch.isEmpty());
  }

  private List<Group> next(Target target, int most) throws IOException {
    List<Group> groups = new ArrayList<>();
    try {
      Group group;
      while (groups.size() < most && (group = allocateNext(target)) != null) {
        groups.add(group);
      }
      reader.readAll();
      // Looking at every shard after every single tensor would take longer than reading them.
      if (tensors != null && (most > 1 || groups.isEmpty() || !input.isCheckpoint())) {
        input.requireUnchanged();
      }
      return groups;
    } catch (IOException | RuntimeException e) {
      reader.clear();
      groups.forEach(Group::close);
      throw e;
    }
  }

  /** Returns the next group, whose buffers are full once the reader has run; or null. */
  private @Nullable Group allocateNext(Target target) throws IOException {
    if (tensors == null) {
      return position++ > 0 ? null : new Group(List.of(baseKey), List.of(readRaw(target)));
    }
    TensorInput.Item first = peek();
    if (first == null) {
      return null;
    }
    Group group = new Group(new ArrayList<>(), new ArrayList<>());
    try {
      ItemLimit members = new ItemLimit();
      boolean isFirstUnnamed = position == 0 && first.name() == null;
      // The reader refuses a torn composite, so the members that a head promises are there.
      for (long wanted = 1; wanted > 0; wanted--) {
        TensorInput.Item item = requireNonNull(peek());
        ahead = null;
        group.keys.add(requireNonNullElse(item.name(), Keys.ofUnnamed(baseKey, position, false)));
        position++;
        count(limit, item);
        members.add(item.name(), LOADED_TENSOR_BYTES);
        group.parts.add(allocate(item.descriptor(), group.keys.getLast(), target));
        for (Buffer buffer : group.parts.getLast().buffers()) {
          ByteSource source = tensors.nextSource();
          if (source != null) {
            reader.add(source, buffer);
          } else {
            fill(buffer, tensors.nextBuffer());
          }
        }
        wanted += TensorList.memberCount(item.descriptor());
      }
      if (isFirstUnnamed) {
        group.keys.set(0, Keys.ofUnnamed(baseKey, 0, peek() == null));
      }
      return group;
    } catch (IOException | RuntimeException e) {
      group.close();
      throw e;
    }
  }

  /** Adds all the remaining groups to {@code into}, and returns the keys of each one's parts. */
  List<List<String>> loadAll(DeviceRuntime runtime, NamedTensors.Builder into) throws IOException {
    List<List<String>> keys = new ArrayList<>();
    ItemLimit held = new ItemLimit();
    forEach(
        byteSize -> runtime,
        group -> {
          into.add(group.key(), group.parts.stream().map(Tensor::share).toList());
          keys.add(group.keys);
          held.add(group.key(), LOADED_TENSOR_BYTES * group.parts.size());
        });
    return keys;
  }

  Map<String, MetadataValue> metadata() {
    return metadata;
  }

  private static void count(ItemLimit limit, TensorInput.Item item) throws CommandException {
    limit.add(item.name(), REPORTED_BUFFER_BYTES * item.descriptor().buffers().size());
  }

  private TensorInput.@Nullable Item peek() throws IOException {
    if (ahead == null && !ended) {
      ahead = requireNonNull(tensors).next();
      ended = ahead == null;
    }
    return ahead;
  }

  private Tensor allocate(TensorDescriptor descriptor, String key, Target target)
      throws IOException {
    DeviceRuntime runtime =
        target.runtimeFor(
            descriptor.buffers().stream()
                .mapToDouble(
                    handle ->
                        Unsigned.big(handle.byteSize()).doubleValue()
                            + Math.max(handle.alignment(), BufferHandle.PAGE_ALIGNMENT))
                .sum());
    TensorDescriptor placed = placement.apply(descriptor, key, runtime::requireServed);
    List<Buffer> buffers = new ArrayList<>();
    try {
      placed.buffers().forEach(handle -> buffers.add(runtime.materializeUninitialized(handle)));
      return Tensor.wrap(placed, buffers);
    } catch (RuntimeException e) {
      buffers.forEach(Buffer::close);
      throw e;
    }
  }

  private Tensor readRaw(Target target) throws IOException {
    // A pipe's size is not known yet, and is taken to be large.
    DeviceRuntime runtime =
        target.runtimeFor(input.regularSize() > 0 ? input.regularSize() : Double.MAX_VALUE);
    boolean staysOnHost = placement.apply(RAW.buffers().getFirst()).isPlainHostMemory();
    Bytes bytes =
        RawFile.read(
            input,
            staysOnHost
                ? runtime.hostAllocator()
                : Allocator.host("input", runtime.hostAllocator().limitBytes()));
    try (Tensor read = Tensor.wrap(ElementType.UINT8, Shape.of(bytes.byteSize()), bytes)) {
      if (staysOnHost) {
        return read.share();
      }
      try (Tensor moved =
          runtime.materialize(
              placement.apply(read.descriptor(), baseKey, runtime::requireServed))) {
        fill(moved.buffers().getFirst(), bytes.asSource().newChannel());
        return moved.share();
      }
    }
  }

  private static void fill(Buffer buffer, ReadableByteChannel source) throws IOException {
    Chunks.forEach(buffer, DeviceBuffer.MapMode.WRITE, chunk -> RawFile.fill(source, chunk));
  }

  @Override
  public void close() {
    reader.close();
    bar.close();
  }
}
