package io.hurray4j.transport.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.transport.internal.ring.PollingCredit;
import io.hurray4j.transport.internal.ring.Ring;
import io.hurray4j.transport.internal.ring.RingReader;
import io.hurray4j.transport.internal.ring.RingWriter;
import io.hurray4j.transport.internal.wire.Refusal;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** The two ends of a ring, with a queue for the socket. */
class RingTest {
  private static final long PATIENCE_NANOS = 100_000;

  private final ByteBuffer memory = ByteBuffer.allocateDirect(Ring.BYTES + 8).alignedSlice(8);
  private final Queue<ByteBuf> read = new ArrayDeque<>();

  // Just short of where the count in a slot wraps.
  private long socketBytes = (1L << 32) - 1000;
  private final RingWriter writer = new RingWriter(new Ring(memory));
  private final RingReader reader = new RingReader(new Ring(memory), socketBytes);

  private boolean offer(int length) {
    return writer.offer(Unpooled.wrappedBuffer(new byte[length]), socketBytes);
  }

  @Test
  void nothingIsPublishedWhileTheReaderSleeps() throws Refusal {
    assertThat(offer(12)).isFalse();
    reader.open();
    assertThat(offer(12)).isTrue();
    assertThat(reader.trySleep()).isFalse();
    assertThat(reader.takeDue(read, Ring.CAPACITY)).isEqualTo(12);
    assertThat(reader.trySleep()).isTrue();
    assertThat(offer(12)).isFalse();
  }

  @Test
  void aFullRingAndALargeRecordAreLeftToTheSocket() throws Refusal {
    reader.open();
    assertThat(offer(Ring.MAX_RECORD_BYTES + 1)).isFalse();
    int published = 0;
    while (offer(120)) {
      published++;
    }
    assertThat(published).isEqualTo(Ring.CAPACITY / 128 - 1);
    assertThat(reader.takeDue(read, 1)).isEqualTo(120);
    assertThat(offer(120)).isTrue();
  }

  /** Each round waits for the last, so a message that is left asleep stops the test. */
  @Test
  void aReaderThatSleepsWheneverItMayGetsEveryMessageInOrder() throws Exception {
    int rounds = 20_000;
    BlockingQueue<ByteBuf> socket = new LinkedBlockingQueue<>();
    Semaphore arrived = new Semaphore(0);
    CompletableFuture<Void> writing =
        CompletableFuture.runAsync(
            () -> {
              Random random = new Random(1);
              for (int number = 0; number < 3 * rounds; number++) {
                ByteBuf message = Unpooled.buffer().writeInt(number);
                while (random.nextInt(40) > 0) {
                  message.writeInt(number);
                }
                if (random.nextInt(8) == 0 || !writer.offer(message, socketBytes)) {
                  socketBytes += message.readableBytes();
                  socket.add(message);
                }
                if (number % 3 == 2) {
                  arrived.acquireUninterruptibly(3);
                }
              }
            },
            Thread.ofPlatform().daemon()::start);

    Random random = new Random(2);
    int fromRing = 0;
    for (int next = 0; next < 3 * rounds; ) {
      if (random.nextBoolean() && reader.trySleep()) {
        ByteBuf bytes = socket.poll(20, TimeUnit.SECONDS);
        assertThat(bytes).as("what wakes the reader for message %d", next).isNotNull();
        fromRing += reader.merge(bytes, read);
        reader.open();
      } else {
        fromRing += reader.takeDue(read, 1);
      }
      for (ByteBuf message = read.poll(); message != null; message = read.poll(), next++) {
        while (message.isReadable()) {
          if (message.readInt() != next) {
            throw new AssertionError("message " + next + " is out of order, or torn");
          }
        }
        arrived.release();
      }
    }
    writing.join();
    assertThat(fromRing).isGreaterThan(Ring.CAPACITY);
  }

  @Test
  void pollingInVainTakesAHundredthOfTheTime() {
    PollingCredit credit = new PollingCredit(PATIENCE_NANOS, 0);
    long polled = 0;
    long now = 0;
    for (; now < 1_000_000_000; now += 5_000) {
      if (credit.allowsPolling(now)) {
        now += PATIENCE_NANOS;
        polled += PATIENCE_NANOS;
        credit.settle(PATIENCE_NANOS, now);
      }
    }
    assertThat((double) polled / now).isBetween(0.005, 0.011);
  }

  @Test
  void oneLongWaitDoesNotEndPollingThatPays() {
    PollingCredit credit = new PollingCredit(PATIENCE_NANOS, 0);
    for (int i = 0; i < 1000; i++) {
      credit.settle(1000, i);
    }
    credit.settle(3_000_000, 1000);
    assertThat(credit.allowsPolling(1000)).isTrue();
  }

  @Test
  void pollingThatPaysStillStopsWhereItKeepsLosingTheCpu() {
    PollingCredit credit = new PollingCredit(PATIENCE_NANOS, 0);
    long stalled = 0;
    long now = 0;
    for (int message = 1; now < 10_000_000_000L; message++, now += 10_000) {
      if (credit.allowsPolling(now)) {
        long waited = message % 500 == 0 ? 3_000_000 : 1000;
        stalled += waited > 1000 ? waited : 0;
        now += waited;
        credit.settle(waited, now);
      }
    }
    assertThat((double) stalled / now).isLessThan(0.01);
  }

  @Test
  void eachShortBurstOfStallsStopsPollingOnlyBriefly() {
    PollingCredit credit = new PollingCredit(PATIENCE_NANOS, 0);
    long now = 0;
    for (int burst = 0; burst < 10; burst++) {
      for (int i = 0; i < 2000; i++) {
        now += 30_000;
        credit.settle(20_000, now);
      }
      for (int i = 0; i < 3; i++) {
        now += 15_000_000;
        credit.settle(15_000_000, now);
      }
      assertThat(credit.allowsPolling(now)).isFalse();
      now += 10_000_000;
      assertThat(credit.allowsPolling(now)).isTrue();
    }
  }
}
