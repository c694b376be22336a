package io.hurray4j.runtime.contract;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.DeviceGraph;
import io.hurray4j.runtime.DeviceStream;
import io.hurray4j.runtime.DeviceUnavailableException;
import io.hurray4j.runtime.RawMemory;
import io.hurray4j.runtime.StableSlot;
import io.hurray4j.runtime.StableView;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** Checks the features that need device addresses: taking and adopting memory, slots and graphs. */
final class AddressCases {
  private static final ElementType INT32 = ElementType.INT32;

  private AddressCases() {}

  static void addTo(Cases cases) {
    cases.add(
        "memory is taken, adopted with no copy, and freed after its work",
        AddressCases::takeAndAdopt);
    cases.add("a view follows its slot", AddressCases::view);
    cases.add("a graph is recorded once, and replayed on what is placed", AddressCases::replay);
    cases.add("a graph forgets what was placed when it was recorded", AddressCases::replaced);
    cases.add("tiles keep their slot, and their gaps", AddressCases::tiles);
    cases.add("a graph fills every width, and copies at any alignment", AddressCases::widths);
    cases.add("placement and replay are checked", AddressCases::checked);
    cases.add("a placed buffer lives while a replay uses it", AddressCases::alive);
    cases.add("the slot is read on the device", AddressCases::rawSlot);
  }

  static void addRefusalsTo(Cases cases) {
    cases.add(
        "has no addresses, and says so",
        trial -> {
          DeviceBuffer buffer = trial.allocate(64);
          String words = "class " + trial.memoryClass + " has no addresses";
          Expect.refused(DeviceUnavailableException.class, words, buffer::unsafeAddress);
          Expect.refused(DeviceUnavailableException.class, words, buffer::unsafeTake);
          Expect.refused(
              DeviceUnavailableException.class,
              words,
              () ->
                  trial.keep(
                      trial.context.unsafeAdopt(4096, INT32, 1, trial.memoryClass, () -> {})));
          Expect.refused(
              DeviceUnavailableException.class,
              "addresses",
              () -> trial.keep(trial.context.newSlot()).place(buffer));
          Expect.filled(0, buffer);
        });
  }

  private static void takeAndAdopt(Trial trial) {
    DeviceBuffer buffer = trial.copyOf(Trial.random(256));
    long address = buffer.unsafeAddress();
    try (DeviceBuffer unused = buffer.share()) {
      Expect.refused(IllegalStateException.class, "an alias", buffer::unsafeTake);
    }
    RawMemory raw = trial.keep(buffer.unsafeTake());
    Expect.equal(
        List.of(address, 256L, 0L),
        List.of(raw.address(), raw.byteSize(), trial.context.reservedBytes()),
        "the address, the size and the bytes reserved");
    Expect.refused(IllegalStateException.class, "closed", () -> buffer.fill(1));
    buffer.close();
    AtomicInteger releases = new AtomicInteger();
    DeviceBuffer result = trial.allocate(256);
    Runnable release =
        () -> {
          releases.incrementAndGet();
          raw.close();
        };
    try (DeviceBuffer adopted =
        trial.context.unsafeAdopt(address, INT32, 64, trial.memoryClass, release)) {
      Expect.equal(address, adopted.unsafeAddress(), "the address");
      trial.stall();
      result.copyFrom(adopted);
    }
    Expect.bytes(Trial.random(256), result);
    Expect.equal(1, releases.get(), "the releases");
  }

  private static void view(Trial trial) {
    StableSlot slot = trial.keep(trial.context.newSlot());
    long address = slot.unsafeAddress();
    StableView tail = slot.view(INT32, 8).skip(2).slice(1, 4);
    Expect.equal(
        List.of(slot, 3L, 4L),
        List.of(tail.slot(), tail.offset(), tail.length()),
        "the slot, the offset and the length");
    for (int round = 1; round <= 3; round++) {
      DeviceBuffer buffer = trial.allocate(INT32, 8);
      buffer.fill(round);
      slot.place(buffer);
      Expect.equal((long) round, tail.getLong(0), "the element");
      tail.fill(20);
      tail.set(3, 30);
      expectInts(buffer, round, round, round, 20, 20, 20, 30, round);
    }
    Expect.equal(address, slot.unsafeAddress(), "the slot's address");
  }

  private static void replay(Trial trial) {
    StableSlot in = trial.keep(trial.context.newSlot());
    StableSlot out = trial.keep(trial.context.newSlot());
    StableView target = out.view(INT32, 4);
    DeviceGraph graph =
        trial.keep(
            trial
                .context
                .newGraph()
                .fill(target, -1)
                .copy(in.view(INT32, 2), target.slice(1, 2))
                .build());
    List<DeviceBuffer> results = new ArrayList<>();
    trial.stall();
    for (int round = 0; round < 3; round++) {
      DeviceBuffer source = trial.allocate(INT32, 2);
      source.fill(round);
      results.add(trial.allocate(INT32, 4));
      in.place(source);
      out.place(results.getLast());
      graph.replay();
    }
    for (int round = 0; round < 3; round++) {
      expectInts(results.get(round), -1, round, round, -1);
    }
  }

  private static void replaced(Trial trial) {
    StableSlot slot = trial.keep(trial.context.newSlot());
    DeviceBuffer first = trial.allocate(INT32, 2);
    DeviceBuffer second = trial.allocate(INT32, 2);
    slot.place(first);
    DeviceGraph graph = trial.keep(trial.context.newGraph().fill(slot.view(INT32, 2), 5).build());
    slot.place(second);
    graph.replay();
    expectInts(first, 0, 0);
    expectInts(second, 5, 5);
  }

  private static void tiles(Trial trial) {
    StableSlot slot = trial.keep(trial.context.newSlot());
    StableView matrix = slot.view(INT32, 15).reshape(3, 5);
    StableView first = matrix.tile(2, 2, 0, 0);
    DeviceGraph graph =
        trial.keep(
            trial
                .context
                .newGraph()
                .fill(first, 1)
                .fill(first.tile(1, 1, 1, 1), 2)
                .copy(first, matrix.tile(2, 2, 0, 1))
                .fill(matrix.tile(2, 2, 0, 2), 3)
                .copy(first, matrix.slice(10, 4))
                .build());
    DeviceBuffer buffer = trial.allocate(INT32, 15);
    slot.place(buffer);
    graph.replay();
    expectInts(buffer, 1, 1, 1, 1, 3, 1, 2, 1, 2, 3, 1, 1, 1, 2, 0);
    Expect.equal(2L, first.getLong(3), "the tile's last element");
  }

  private static void widths(Trial trial) {
    StableSlot slot = trial.keep(trial.context.newSlot());
    for (ElementType type :
        List.of(
            ElementType.UINT8,
            ElementType.INT16,
            ElementType.FLOAT64,
            ElementType.Named.COMPLEX128)) {
      int width = (int) type.bitWidth() / Byte.SIZE;
      byte[] element = Trial.random(width);
      byte[] expected = new byte[700 * width];
      for (int i = width; i < 301 * width; i++) {
        expected[i] = element[i % width];
        expected[i + 310 * width + 3] = element[i % width];
      }
      StableView filled = slot.view(type, 700).slice(1, 300);
      StableView copied =
          slot.view(ElementType.UINT8, expected.length).slice(311L * width + 3, 300L * width);
      DeviceBuffer buffer = trial.allocate(type, 700);
      slot.place(buffer);
      try (DeviceGraph graph =
          trial.context.newGraph().fill(filled, element).copy(filled, copied).build()) {
        graph.replay();
      }
      Expect.bytes(expected, buffer);
    }
  }

  private static void checked(Trial trial) {
    StableSlot a = trial.keep(trial.context.newSlot());
    StableSlot b = trial.keep(trial.context.newSlot());
    DeviceBuffer small = trial.allocate(INT32, 3);
    DeviceBuffer large = trial.allocate(INT32, 8);
    a.place(small);
    DeviceGraph graph =
        trial.keep(trial.context.newGraph().copy(a.view(INT32, 4), b.view(INT32, 4)).build());
    Expect.refused(IllegalStateException.class, "need 16 bytes", graph::replay);
    Expect.refused(IllegalStateException.class, "need 16 bytes", () -> a.view(INT32, 4).get(0));
    a.place(large);
    Expect.refused(IllegalStateException.class, "empty", graph::replay);
    Expect.refused(IllegalArgumentException.class, "need 16 bytes", () -> b.place(small));
    Expect.refused(
        IllegalArgumentException.class,
        "aligned to 1",
        () -> b.place(trial.keep(large.subBuffer(ElementType.UINT8, 1, 16))));
    b.place(large);
    Expect.refused(IllegalStateException.class, "overlap", graph::replay);
    graph.close();
    b.place(small);
    Expect.refused(IllegalStateException.class, "closed", graph::replay);
  }

  private static void alive(Trial trial) {
    DeviceContext other = trial.otherContext();
    DeviceBuffer result = trial.keep(other.allocate(INT32, 2, trial.memoryClass));
    try (StableSlot in = trial.context.newSlot();
        StableSlot out = trial.context.newSlot();
        DeviceGraph graph =
            trial.context.newGraph().copy(in.view(INT32, 2), out.view(INT32, 2)).build()) {
      try (DeviceBuffer source = other.allocate(INT32, 2, trial.memoryClass)) {
        source.fill(4);
        in.place(source);
      }
      out.place(result);
      other.synchronize();
      trial.stall();
      graph.replay();
    }
    DeviceBuffer next = trial.keep(other.allocateUninitialized(INT32, 2, trial.memoryClass, 1));
    DeviceStream elsewhere = trial.keep(other.newStream());
    trial.keep(next.shareOn(elsewhere)).fill(9);
    elsewhere.synchronize();
    expectInts(result, 4, 4);
  }

  // The cell here is a plain buffer that we write ourselves, as a user's kernel might.
  private static void rawSlot(Trial trial) {
    MemoryClass cellClass =
        trial.context.device().memoryClasses().stream()
            .filter(trial.context.device()::hasAddresses)
            .findFirst()
            .orElseThrow();
    DeviceBuffer cell = trial.keep(trial.context.allocate(ElementType.UINT64, 1, cellClass));
    StableView view = trial.keep(trial.context.unsafeSlotAt(cell.unsafeAddress())).view(INT32, 2);
    DeviceGraph graph = trial.keep(trial.context.newGraph().fill(view, 6).build());
    for (int round = 0; round < 2; round++) {
      DeviceBuffer buffer = trial.allocate(INT32, 3);
      cell.fill(buffer.unsafeAddress());
      Expect.equal(0L, view.getLong(1), "the element before the replay");
      graph.replay();
      expectInts(buffer, 6, 6, 0);
    }
    StableSlot own = trial.keep(trial.context.newSlot());
    own.place(cell);
    Expect.equal(
        cell.getLong(0),
        trial
            .keep(trial.context.unsafeSlotAt(own.unsafeAddress()))
            .view(ElementType.UINT64, 1)
            .getLong(0),
        "the element through our own slot's address");
  }

  private static void expectInts(DeviceBuffer buffer, int... expected) {
    int[] found = new int[(int) buffer.length()];
    buffer.copyTo(MemorySegment.ofArray(found));
    Expect.equal(Arrays.toString(expected), Arrays.toString(found), "the elements");
  }
}
