package io.hurray4j.runtime.contract;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceBuffer.MapMode;
import io.hurray4j.runtime.View;
import io.hurray4j.runtime.WouldCopyException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/** Copies, mappings and lazy bytes. */
final class CopyCases {
  private static final int SIZE = 4099;

  private CopyCases() {}

  static void addTo(Cases cases) {
    cases.add("copies to and from every class", CopyCases::acrossClasses);
    cases.add("a copy keeps the bytes that it was given", CopyCases::fromBytes);
    cases.add("a copy into bytes is a write, and the next read waits", CopyCases::toBytes);
    cases.add("a caller's segment is finished with on return", CopyCases::segments);
    cases.add("a mismatch or an overlap is refused", CopyCases::refusals);
    cases.add("a mapping reads, writes, or both", CopyCases::mappings);
    cases.add("a mapping copies only where the host cannot see the class", CopyCases::zeroCopy);
    cases.add("work that would disturb a mapping is refused", CopyCases::whileMapped);
    cases.add("mappings that race lose no write", CopyCases::racingMappings);
    cases.add("bytes over a buffer are lazy, and obey the policy", CopyCases::lazy);
  }

  private static void acrossClasses(Trial trial) {
    byte[] contents = Trial.random(SIZE);
    DeviceBuffer source = trial.copyOf(contents);
    for (MemoryClass other : trial.context.device().memoryClasses()) {
      DeviceBuffer whole = trial.keep(trial.context.allocate(ElementType.UINT8, SIZE + 5, other));
      DeviceBuffer middle = trial.keep(whole.subBuffer(ElementType.UINT8, 3, SIZE));
      DeviceBuffer back = trial.allocate(SIZE);
      source.copyTo(middle);
      back.copyFrom(middle);
      Expect.bytes(contents, back);
      Expect.equal(0L, whole.getLong(2) | whole.getLong(SIZE + 3), "the neighbours");
    }
  }

  private static void fromBytes(Trial trial) {
    DeviceBuffer buffer = trial.allocate(SIZE);
    trial.stall();
    try (Bytes source = Bytes.copyOf(Trial.random(SIZE))) {
      buffer.copyFrom(source);
      try (View view = source.write()) {
        view.segment().fill((byte) 1);
      }
    }
    Expect.bytes(Trial.random(SIZE), buffer);
  }

  private static void toBytes(Trial trial) {
    Bytes target = trial.keep(Bytes.allocate(SIZE));
    Bytes earlier = trial.keep(target.share());
    try (DeviceBuffer buffer = trial.allocate(SIZE);
        Bytes dropped = Bytes.allocate(SIZE)) {
      trial.stall();
      buffer.fill(5);
      buffer.copyTo(target);
      buffer.copyTo(dropped);
    }
    Expect.filled(5, target);
    Expect.filled(0, earlier);
    Expect.that(target.isUniquelyOwned(), "the finished copy has let go of the bytes");
  }

  private static void segments(Trial trial) {
    // Locked memory is scarce, so only the default class takes more than one staging chunk.
    boolean isDefault = trial.memoryClass.equals(trial.context.device().memoryClasses().getFirst());
    byte[] contents = Trial.random(isDefault ? (4 << 20) + SIZE : SIZE);
    DeviceBuffer buffer = trial.allocate(contents.length);
    trial.stall();
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment own = arena.allocate(contents.length).copyFrom(MemorySegment.ofArray(contents));
      buffer.copyFrom(own);
      own.fill((byte) 0);
    }
    byte[] read = new byte[contents.length];
    buffer.copyTo(MemorySegment.ofArray(read));
    Expect.bytes(contents, read);
  }

  private static void refusals(Trial trial) {
    DeviceBuffer buffer = trial.allocate(8);
    Bytes bytes = trial.keep(Bytes.allocate(9));
    MemorySegment segment = MemorySegment.ofArray(new byte[9]);
    List<Runnable> into =
        List.of(
            () -> buffer.copyFrom(trial.allocate(9)),
            () -> buffer.copyFrom(bytes),
            () -> buffer.copyFrom(segment));
    into.forEach(
        copy ->
            Expect.refused(
                IllegalArgumentException.class, "source has 9 bytes; the target has 8", copy));
    List<Runnable> out = List.of(() -> buffer.copyTo(bytes), () -> buffer.copyTo(segment));
    out.forEach(
        copy ->
            Expect.refused(
                IllegalArgumentException.class, "source has 8 bytes; the target has 9", copy));
    DeviceBuffer low = trial.keep(buffer.subBuffer(ElementType.UINT8, 0, 4));
    Expect.refused(
        IllegalArgumentException.class,
        "overlap",
        () -> low.copyTo(trial.keep(buffer.subBuffer(ElementType.UINT8, 3, 4))));
    low.fill(6);
    low.copyTo(trial.keep(buffer.subBuffer(ElementType.UINT8, 4, 4)));
    Expect.filled(6, buffer);
  }

  private static void mappings(Trial trial) {
    DeviceBuffer whole = trial.allocate(ElementType.INT32, 4);
    DeviceBuffer part = trial.keep(whole.subBuffer(ElementType.INT32, 1, 2));
    trial.stall();
    whole.fill(1);
    try (View view = part.mapToHost(MapMode.READ_WRITE)) {
      Expect.equal(2L, view.length(), "the view's length");
      view.segment().setAtIndex(JAVA_INT, 1, view.segment().getAtIndex(JAVA_INT, 0) + 1);
    }
    View read = whole.mapToHost(MapMode.READ);
    MemorySegment segment = read.segment();
    try (read) {
      Expect.equal("[1, 1, 2, 1]", Arrays.toString(segment.toArray(JAVA_INT)), "the elements");
      Expect.that(segment.isReadOnly(), "a read mapping is read-only");
    }
    Expect.refused(IllegalStateException.class, "", () -> segment.get(JAVA_BYTE, 0));
    try (View view = whole.mapToHost(MapMode.WRITE)) {
      whole.close();
      view.segment().fill((byte) 8);
    }
    Expect.filled(8, part);
  }

  private static void zeroCopy(Trial trial) {
    DeviceBuffer buffer = trial.copyOf(Trial.random(SIZE));
    if (trial.context.device().tag().equals(DeviceTag.CPU)
        || List.of(MemoryClass.HOST_PINNED, MemoryClass.UNIFIED).contains(trial.memoryClass)) {
      Expect.bytes(
          Trial.random(SIZE),
          trial
              .keep(buffer.mapToHost(MapMode.READ, AccessPolicy.ZERO_COPY))
              .segment()
              .toArray(JAVA_BYTE));
    } else if (trial.context.device().tag().isPrivate()) { // Its owner says what the host can see.
      Expect.bytes(
          Trial.random(SIZE),
          trial.keep(buffer.mapToHost(MapMode.READ)).segment().toArray(JAVA_BYTE));
    } else {
      Expect.refused(
          WouldCopyException.class,
          trial.memoryClass.toString(),
          () -> trial.keep(buffer.mapToHost(MapMode.READ, AccessPolicy.ZERO_COPY)));
    }
  }

  private static void whileMapped(Trial trial) {
    DeviceBuffer whole = trial.allocate(256);
    DeviceBuffer low = trial.keep(whole.subBuffer(ElementType.UINT8, 0, 128));
    try (View unused = low.mapToHost(MapMode.READ)) {
      Expect.filled(0, whole);
      Expect.refused(IllegalStateException.class, "is mapped", () -> whole.fill(1));
    }
    try (View unused = low.mapToHost(MapMode.READ_WRITE)) {
      Expect.refused(IllegalStateException.class, "is mapped", () -> whole.get(255));
      Expect.refused(
          IllegalStateException.class,
          "is mapped",
          () -> trial.keep(whole.mapToHost(MapMode.READ)));
    }
    whole.fill(1);
    Expect.filled(1, whole);
  }

  private static void racingMappings(Trial trial) {
    int rounds = 100;
    DeviceBuffer counter = trial.allocate(ElementType.INT32, 1);
    Runnable count =
        () -> {
          for (int i = 0; i < rounds; i++) {
            increment(counter);
          }
        };
    CompletableFuture<Void> other =
        CompletableFuture.runAsync(count, task -> Thread.ofPlatform().start(task));
    count.run();
    other.join();
    try (View view = counter.mapToHost(MapMode.READ)) {
      Expect.equal(2 * rounds, view.segment().get(JAVA_INT, 0), "the count");
    }
  }

  private static void increment(DeviceBuffer counter) {
    while (true) {
      try (View view = counter.mapToHost(MapMode.READ_WRITE)) {
        view.segment().set(JAVA_INT, 0, view.segment().get(JAVA_INT, 0) + 1);
        return;
      } catch (IllegalStateException refused) {
        if (!String.valueOf(refused.getMessage()).contains("is mapped")) {
          throw refused;
        }
        LockSupport.parkNanos(1);
      }
    }
  }

  private static void lazy(Trial trial) {
    Allocator host = trial.keep(Allocator.host("trial", Trial.LIMIT_BYTES));
    DeviceBuffer buffer = trial.copyOf(Trial.random(SIZE));
    Bytes bytes = trial.keep(buffer.toBytes(host));
    buffer.close();
    Expect.refused(
        WouldCopyException.class,
        "not loaded",
        () -> trial.keep(bytes.read(AccessPolicy.ZERO_COPY)));
    Expect.that(!bytes.isResident() && host.allocationCount() == 0, "a refused read loads nothing");
    Expect.bytes(Trial.random(SIZE), bytes);
    bytes.read(AccessPolicy.ZERO_COPY).close();
    Expect.equal(1L, host.allocationCount(), "the loads");
    Expect.equal(0L, trial.context.liveCount(), "the device's allocations once loaded");
  }
}
