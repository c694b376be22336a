package io.hurray4j.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufAllocator;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.List;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Fails any test class of this module after which Netty's detector finds a leaked buffer. */
public final class LeakCheck implements AfterAllCallback {
  @Override
  public void afterAll(ExtensionContext context) throws InterruptedException {
    assertThat(collectLeaks()).as("buffers that were never released").isEmpty();
  }

  /** The detector sees a leak once the buffer has been collected, and another is allocated. */
  static List<String> collectLeaks() throws InterruptedException {
    for (int round = 0; round < 2; round++) {
      ReferenceQueue<Object> queue = new ReferenceQueue<>();
      Reference<Object> marker = new WeakReference<>(new Object(), queue);
      System.gc();
      assertThat(queue.remove(10_000)).isSameAs(marker);
    }
    ByteBufAllocator.DEFAULT.directBuffer().release();
    List<String> leaks = List.copyOf(LeakRecorder.LEAKS);
    LeakRecorder.LEAKS.clear();
    return leaks;
  }
}
