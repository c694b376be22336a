package io.hurray4j.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufAllocator;
import io.netty.util.ResourceLeakDetector;
import org.junit.jupiter.api.Test;

class LeakCheckTest {
  @Test
  void theDetectorIsParanoidAndSeesALeak() throws InterruptedException {
    assertThat(ResourceLeakDetector.getLevel()).isEqualTo(ResourceLeakDetector.Level.PARANOID);
    ByteBufAllocator.DEFAULT.directBuffer().writeByte(1);
    assertThat(LeakCheck.collectLeaks()).singleElement().asString().contains("LeakCheckTest");
  }
}
