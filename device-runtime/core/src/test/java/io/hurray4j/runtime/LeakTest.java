package io.hurray4j.runtime;

import static io.hurray4j.codec.ElementType.INT32;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Shape;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What becomes unreachable without being closed is released, and nothing else is. */
class LeakTest {
  private final Logger logger = Logger.getLogger("io.hurray4j.runtime");
  private final List<String> log = new CopyOnWriteArrayList<>();
  private final Handler handler =
      new Handler() {
        @Override
        public void publish(LogRecord entry) {
          log.add(entry.getMessage());
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
      };
  private final Allocator allocator = Allocator.host("test", 1 << 20);

  @BeforeEach
  void listen() {
    logger.addHandler(handler);
    logger.setUseParentHandlers(false);
  }

  @AfterEach
  void nothingIsLeft() {
    logger.removeHandler(handler);
    logger.setUseParentHandlers(true);
    allocator.close();
  }

  private static void await(BooleanSupplier done, Runnable meanwhile) throws InterruptedException {
    long deadline = System.nanoTime() + Duration.ofSeconds(20).toNanos();
    while (!done.getAsBoolean()) {
      assertThat(deadline - System.nanoTime()).as("the time left to wait").isPositive();
      meanwhile.run();
      Thread.sleep(200);
    }
  }

  private static void collectUntil(BooleanSupplier done) throws InterruptedException {
    await(done, System::gc);
  }

  /** Returns once whatever is unreachable now has been released. */
  private static void awaitDetector() throws InterruptedException {
    AtomicInteger releases = new AtomicInteger();
    Bytes.unsafeAdopt(0, 0, releases::incrementAndGet);
    collectUntil(() -> releases.get() > 0);
  }

  private long timesLogged(String words) {
    return String.join("\n", log).split(words, -1).length - 1L;
  }

  @Test
  void aForgottenTensorIsReleasedAndLoggedOnce() throws InterruptedException {
    Tensor.wrap(INT32, Shape.of(1001), allocator.allocate(4004));
    Thread.ofPlatform().start(() -> allocator.allocate(4005)).join();
    Thread.ofVirtual().start(() -> allocator.allocate(4006)).join();
    allocator.allocate(4007).close();
    collectUntil(() -> allocator.liveCount() == 0);
    awaitDetector();
    assertThat(List.of(4004, 4005, 4006, 4007))
        .map(size -> timesLogged("Bytes of " + size + " bytes"))
        .containsExactly(1L, 1L, 1L, 0L);
    assertThat(log).allMatch(line -> line.startsWith("leak: "));
  }

  @Test
  void leaksAmongHoldersThatCloseInAnyOrderAreAllFound() throws InterruptedException {
    AtomicInteger releases = new AtomicInteger();
    Random random = new Random(1);
    List<Bytes> open = new ArrayList<>();
    for (int i = 0; i < 5000; i++) {
      open.add(Bytes.unsafeAdopt(0, 0, releases::incrementAndGet));
      while (open.size() > random.nextInt(20)) {
        Bytes next = open.remove(random.nextInt(open.size()));
        if (random.nextInt(10) > 0) {
          next.close();
        }
      }
    }
    open.clear();
    collectUntil(() -> releases.get() >= 5000);
    awaitDetector();
    assertThat(releases).hasValue(5000);
  }

  @Test
  void aShareAViewOrWhatCameFromAViewKeepsTheMemory() throws InterruptedException {
    List<Object> users = new ArrayList<>();
    users.add(allocator.allocate(64).share());
    users.add(allocator.allocate(64).read());
    users.add(allocator.allocate(64).write().segment().asSlice(8));
    users.add(allocator.allocate(64).read().byteBuffer().slice(8, 8));
    awaitDetector();
    awaitDetector();
    assertThat(allocator.liveCount()).isEqualTo(4);
    ((MemorySegment) users.get(2)).set(JAVA_BYTE, 0, (byte) 1);
    assertThat(((ByteBuffer) users.get(3)).getLong()).isZero();
    users.clear();
    collectUntil(() -> allocator.liveCount() == 0);
  }

  @Test
  void anOldHolderReleasesTheCopyThatAWriteGaveIt() throws InterruptedException {
    List<Bytes> writer =
        new ArrayList<>(List.of(allocator.copyOf(MemorySegment.ofArray(new byte[] {5}))));
    try (Bytes reader = writer.getFirst().share()) {
      awaitDetector();
      BytesContract.fill(writer.removeFirst(), 6, AccessPolicy.ALLOW_COPY);
      collectUntil(() -> allocator.liveCount() == 1);
      assertThat(BytesContract.contents(reader)).containsExactly(5);
    }
  }

  @Test
  void holdersThatCloseWhileTheyAreArmedAreReleasedOnceAndNotLogged() throws InterruptedException {
    AtomicInteger releases = new AtomicInteger();
    int count = 100_000;
    try (Bytes keeper = Bytes.unsafeAdopt(64, 4099, releases::incrementAndGet)) {
      List<Bytes> shares = new ArrayList<>();
      for (int i = 0; i < count; i++) {
        shares.add(keeper.share());
      }
      while (!shares.isEmpty()) { // For longer than it takes to arm them.
        shares.removeLast().close();
        Thread.sleep(shares.size() % 100 == 0 ? 1 : 0);
      }
      awaitDetector();
      assertThat(releases).hasValue(0);
    }
    assertThat(releases).hasValue(1);
    assertThat(timesLogged("4099")).isZero();
  }

  @Test
  void forgottenDeviceBuffersSlotsAndGraphsAreReleased() throws InterruptedException {
    try (DeviceContext context = Device.first(DeviceTag.CPU).open()) {
      try (DeviceBuffer kept = context.allocate(INT32, 16).subBuffer(INT32, 8, 8)) {
        kept.fill(7);
        forgetSome(context);
        collectUntil(() -> context.liveCount() == 1);
        assertThat(kept.getLong(7)).isEqualTo(7);
      }
      collectUntil(() -> context.liveCount() == 0);
    }
    assertThat(timesLogged("device graph")).isEqualTo(1);
  }

  private static void forgetSome(DeviceContext context) {
    context.allocate(INT32, 4).toBytes();
    context.allocate(INT32, 4).mapToHost(DeviceBuffer.MapMode.READ);
    StableSlot slot = context.newSlot();
    slot.place(context.allocate(INT32, 4));
    context.newGraph().fill(slot.view(INT32, 4), 1).build();
  }

  // In this order, since a collection that finds a leak ends any pause that other tests caused.
  @Test
  void growingNativeMemoryBringsACollectionAboutAndSoDoesALimit() throws InterruptedException {
    try (Allocator large = Allocator.host("large", Long.MAX_VALUE)) {
      for (int i = 0; i < 64; i++) {
        large.allocate(1 << 30); // Never touched, so the system gives it no pages.
      }
      await(() -> large.liveCount() < 64, () -> {});
      collectUntil(() -> large.liveCount() == 0);
    }
    try (DeviceContext context = Device.first(DeviceTag.CPU).open("small", 1 << 20)) {
      for (int i = 0; i < 10; i++) {
        allocator.allocate(400 << 10);
      }
      collectUntil(() -> allocator.liveCount() == 0);
      for (int i = 0; i < 10; i++) {
        context.allocate(INT32, 100 << 10);
      }
      collectUntil(() -> context.liveCount() == 0);
    }
    try (Bytes held = allocator.allocate(600 << 10)) {
      assertThatThrownBy(() -> allocator.allocate(held.byteSize()))
          .isInstanceOf(NoRoomException.class);
    }
  }
}
