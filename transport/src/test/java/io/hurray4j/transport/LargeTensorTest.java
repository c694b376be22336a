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

/** A size past 2^31, and with -Dci more up to 2^32, between two processes with 256 MiB of heap. */
@EnabledOnOs(OS.LINUX)
class LargeTensorTest {
  private static final boolean IN_CI = System.getProperty("ci") != null;
  private static final long[] SIZES =
      IN_CI
          ? new long[] {(1L << 31) - 1, 1L << 31, (1L << 31) + 1, (1L << 32) + 1}
          : new long[] {(1L << 31) + 1};

  @TempDir Path directory;

  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theChecksumsMatchAndTheReceiverNeedsLittleMoreThanTheTensor(boolean shared)
      throws IOException {
    assumeTrue(Allocator.defaultLimitBytes() >= 3L << 30 || IN_CI, "it needs 6 GiB of memory");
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
