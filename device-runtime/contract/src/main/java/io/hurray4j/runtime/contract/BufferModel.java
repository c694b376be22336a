package io.hurray4j.runtime.contract;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Device;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceBuffer.MapMode;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceGraph;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.StableSlot;
import io.hurray4j.runtime.StableView;
import io.hurray4j.runtime.View;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * Applies operations to a device's buffers and to plain arrays, and throws {@link AssertionError}
 * where the two differ, in contents or in what is refused. Every sequence is meaningful, so a
 * property test or a fuzzer may choose any. It belongs to one thread, which closes it.
 */
public final class BufferModel implements AutoCloseable {
  private static final List<ElementType> TYPES =
      List.of(ElementType.UINT8, ElementType.INT16, ElementType.FLOAT32, ElementType.INT64);
  private static final int MAX_BUFFERS = 32;
  private static final int GRAPH_BYTES = 8;

  /** What an operation does. */
  public enum Kind {
    ALLOCATE,
    SUB_BUFFER,
    SHARE,
    FILL,
    SET,
    COPY,
    UPLOAD,
    READ,
    MAP,
    REASSIGN,
    PLACE,
    REPLAY,
    CLOSE
  }

  /** One step. Its numbers choose buffers, types, ranges and values, modulo what there is. */
  public record Operation(Kind kind, int a, int b, int c) {}

  /** A buffer, and the range of an array that it should equal. */
  @SuppressWarnings(
      "ArrayRecordComponent") // The array is the shared state, and is compared by identity.
  private record Twin(DeviceBuffer buffer, byte[] array, int offset, int size) {
    int width() {
      return widthOf(buffer.elementType());
    }

    MemorySegment expected() {
      return MemorySegment.ofArray(array).asSlice(offset, size);
    }

    @SuppressWarnings("ReferenceEquality") // One array is one allocation.
    boolean overlaps(Twin other, int bytes) {
      return array == other.array && Math.abs(offset - other.offset) < bytes;
    }
  }

  private final MemoryClass memoryClass;
  private final List<DeviceContext> contexts;
  private final List<Twin> twins = new ArrayList<>();
  private final List<StableSlot> slots = new ArrayList<>();
  private final Map<Integer, Twin> placed = new HashMap<>();
  private @Nullable DeviceGraph graph;

  /** A model with no buffers yet, which allocates in {@code memoryClass}. */
  public BufferModel(Device device, MemoryClass memoryClass) {
    this.memoryClass = memoryClass;
    this.contexts =
        List.of(device.open("first", Trial.LIMIT_BYTES), device.open("second", Trial.LIMIT_BYTES));
    if (device.hasAddresses(memoryClass)) {
      DeviceContext context = contexts.getFirst();
      slots.addAll(List.of(context.newSlot(), context.newSlot()));
      StableView source = slots.getFirst().view(ElementType.UINT8, GRAPH_BYTES);
      graph =
          context
              .newGraph()
              .fill(source.slice(1, 2), 0x5A)
              .copy(source, slots.getLast().view(ElementType.UINT8, GRAPH_BYTES))
              .build();
    }
  }

  /** Takes one step. Nothing is read back unless the step reads, so that work stays pending. */
  public void apply(Operation step) {
    if (twins.isEmpty()) {
      allocate(step);
    }
    Twin twin = pick(twins, step.a);
    switch (step.kind) {
      case ALLOCATE -> allocate(step);
      case SUB_BUFFER -> subBuffer(twin, step);
      case SHARE -> twins.add(new Twin(twin.buffer.share(), twin.array, twin.offset, twin.size));
      case FILL -> {
        byte[] element = noise(step.b, twin.width());
        twin.buffer.fill(element);
        for (int i = 0; i < twin.size; i++) {
          twin.array[twin.offset + i] = element[i % element.length];
        }
      }
      case SET ->
          set(
              twin,
              Math.floorMod(step.b, twin.size / twin.width() + 1),
              noise(step.c, twin.width()));
      case COPY -> copy(twin, pick(twins, step.b));
      case UPLOAD -> {
        byte[] contents = noise(step.b, twin.size);
        try (Bytes bytes = Bytes.copyOf(contents)) {
          twin.buffer.copyFrom(bytes);
        }
        twin.expected().copyFrom(MemorySegment.ofArray(contents));
      }
      case READ -> check(twin);
      case MAP -> map(twin, pick(List.of(MapMode.values()), step.b), step.c);
      case REASSIGN -> twin.buffer.reassignTo(pick(contexts, step.b));
      case PLACE -> place(twin, step.b & 1);
      case REPLAY -> replay();
      case CLOSE -> close(twin);
    }
    if (twins.size() > MAX_BUFFERS) {
      close(twins.getFirst());
    }
  }

  private void allocate(Operation step) {
    ElementType type = pick(TYPES, step.a);
    int length = Math.floorMod(step.b, 40);
    int size = length * widthOf(type);
    twins.add(
        new Twin(
            pick(contexts, step.c).allocate(type, length, memoryClass), new byte[size], 0, size));
  }

  private void subBuffer(Twin parent, Operation step) {
    ElementType type = pick(TYPES, step.b);
    int width = widthOf(type);
    int room = parent.size / width;
    int offset = Math.floorMod(step.b >> 2, room + 1);
    int length = Math.floorMod(step.c, room - offset + 2);
    Runnable cut =
        () ->
            twins.add(
                new Twin(
                    parent.buffer.subBuffer(type, offset, length),
                    parent.array,
                    parent.offset + offset * width,
                    length * width));
    if (offset + length > room) {
      Expect.refused(IndexOutOfBoundsException.class, "", cut);
    } else if (parent.offset % width != 0) {
      Expect.refused(IllegalArgumentException.class, "aligned", cut);
    } else {
      cut.run();
    }
  }

  private static void set(Twin twin, int index, byte[] element) {
    if (index == twin.buffer.length()) {
      Expect.refused(IndexOutOfBoundsException.class, "", () -> twin.buffer.set(index, element));
    } else {
      twin.buffer.set(index, element);
      System.arraycopy(
          element, 0, twin.array, twin.offset + index * element.length, element.length);
    }
  }

  private static void copy(Twin source, Twin target) {
    int size = Math.min(source.size, target.size);
    try (DeviceBuffer from = source.buffer.subBuffer(ElementType.UINT8, 0, size);
        DeviceBuffer to = target.buffer.subBuffer(ElementType.UINT8, 0, size)) {
      if (source.overlaps(target, size)) {
        Expect.refused(IllegalArgumentException.class, "overlap", () -> from.copyTo(to));
      } else {
        from.copyTo(to);
        System.arraycopy(source.array, source.offset, target.array, target.offset, size);
      }
    }
  }

  private static void map(Twin twin, MapMode mode, int seed) {
    try (View view = twin.buffer.mapToHost(mode)) {
      if (mode != MapMode.WRITE) {
        Expect.bytes(twin.expected().toArray(JAVA_BYTE), view.segment().toArray(JAVA_BYTE));
      }
      if (mode != MapMode.READ) {
        MemorySegment written =
            MemorySegment.ofArray(noise(seed, mode == MapMode.WRITE ? twin.size : twin.size / 2));
        view.segment().copyFrom(written);
        twin.expected().copyFrom(written);
      }
    }
  }

  private void place(Twin twin, int slot) {
    if (graph == null) {
      Expect.refused(DeviceUnavailableException.class, "no addresses", twin.buffer::unsafeAddress);
    } else if (twin.size < GRAPH_BYTES) {
      Expect.refused(
          IllegalArgumentException.class,
          "the views need",
          () -> slots.get(slot).place(twin.buffer));
    } else {
      slots.get(slot).place(twin.buffer);
      placed.put(slot, twin);
    }
  }

  private void replay() {
    Twin source = placed.get(0);
    Twin target = placed.get(1);
    if (graph == null) {
      return;
    } else if (source == null || target == null) {
      Expect.refused(IllegalStateException.class, "empty", graph::replay);
    } else if (source.overlaps(target, GRAPH_BYTES)) {
      Expect.refused(IllegalStateException.class, "overlap", graph::replay);
    } else {
      graph.replay();
      source.expected().asSlice(1, 2).fill((byte) 0x5A);
      System.arraycopy(source.array, source.offset, target.array, target.offset, GRAPH_BYTES);
    }
  }

  private void close(Twin twin) {
    twins.remove(twin);
    twin.buffer.close();
    Expect.refused(IllegalStateException.class, "closed", () -> twin.buffer.get(0));
  }

  private static void check(Twin twin) {
    Expect.bytes(twin.expected().toArray(JAVA_BYTE), twin.buffer);
  }

  private static <T> T pick(List<T> choices, int number) {
    return choices.get(Math.floorMod(number, choices.size()));
  }

  private static int widthOf(ElementType type) {
    return (int) type.bitWidth() / Byte.SIZE;
  }

  private static byte[] noise(int seed, int size) {
    byte[] bytes = new byte[size];
    new SplittableRandom(seed).nextBytes(bytes);
    return bytes;
  }

  /** Compares every buffer, closes everything, and checks that nothing is left live. */
  @Override
  public void close() {
    try (DeviceContext unused = contexts.getFirst();
        DeviceContext unusedToo = contexts.getLast()) {
      try {
        twins.forEach(BufferModel::check);
      } finally {
        twins.forEach(twin -> twin.buffer.close());
        twins.clear();
        slots.forEach(StableSlot::close);
        if (graph != null) {
          graph.close();
        }
      }
    }
  }
}
