package io.hurray4j.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.hurray4j.runtime.Allocator;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Sizes around 2^31 and 2^32, between two processes that each have a heap of 256 MiB. */
@EnabledOnOs(OS.LINUX)
class LargeTensorTest {
  private static final long[] SIZES = {(1L << 31) - 1, 1L << 31, (1L << 31) + 1, (1L << 32) + 1};

  @TempDir Path directory;

  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theChecksumsMatchAndTheReceiverNeedsLittleMoreThanTheTensor(boolean shared)
      throws IOException {
    assumeTrue(
        Allocator.defaultLimitBytes() >= 3L << 30 || System.getProperty("ci") != null,
        "it needs 6 GiB of memory");
    try (Child receiver = new Child(Map.of());
        Child sender = new Child(Map.of())) {
      sender.ask(
          "connect "
              + receiver.ask(
                  "listen " + (shared ? Fixture.socketIn(directory) : Fixture.LOOPBACK)));
      for (long size : SIZES) {
        // Reading shared memory makes its pages, which is slow, so two sizes are checked at their
        // marks.
        long checked = shared && size <= 1L << 31 ? 64 : ChildMain.MARK_STEP;
        sender.tell("put " + size + (shared ? " dedicated " : " own ") + checked);
        assertThat(receiver.ask("take")).isEqualTo(shared ? "shared-memory" : "socket");
        assertThat(receiver.ask("crc " + checked)).matches("\\d+").isEqualTo(sender.answer());
        long beyond = Long.parseLong(receiver.ask("peak")) - size;
        System.out.printf(
            "%d bytes, shared %b: peak %d MiB above the tensor%n", size, shared, beyond >> 20);
        assertThat(beyond).isLessThan(128L << 20);
        receiver.ask("drop");
      }
    }
  }
}
