package io.hurray4j.runtime.internal.ownership;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class ChoreTest {
  @Test
  void repeatsAfterAFailureButNotOnceItsClassLoaderIsClosed() throws Exception {
    AtomicInteger runs = new AtomicInteger();
    new Chore(
            Duration.ZERO,
            () -> {
              if (runs.incrementAndGet() == 1) {
                throw new IllegalStateException("on purpose");
              }
              throw new NoClassDefFoundError("on purpose");
            })
        .request();
    // The timer has one thread, so a repeat runs between any two of these.
    for (int turn = 0; turn < 5; turn++) {
      Housekeeper.schedule(Duration.ZERO, () -> {}).get();
    }
    assertThat(runs).hasValue(2);
  }
}
