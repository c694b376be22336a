package io.hurray4j.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(value = OS.LINUX, disabledReason = "shared memory needs Linux")
class ExamplesTest {
  @AutoClose private final Programs programs = new Programs();
  @TempDir private Path folder;

  @Test
  void theProducerHandsTensorsToTheConsumerWithNoCopy() throws Exception {
    Process consumer = programs.java(NettyConsumer.class, folder.resolve("s"));
    Programs.awaitListening(consumer);

    assertThat(Programs.output(programs.java(NettyProducer.class, folder.resolve("s"))))
        .singleElement()
        .asString()
        .matches("3145728 bytes shared, \\d{3} through the socket");
    assertThat(Programs.output(consumer))
        .containsExactly(
            "sum 262144.0 by shared-memory",
            "sum 524288.0 by shared-memory",
            "sum 786432.0 by shared-memory");
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void numpyAndTheServiceTradeMatricesWithNoCopy() throws Exception {
    Programs.assumeNumpy();
    Path socket = folder.resolve("s");
    Process service = programs.java(DoublingService.class, socket);
    Programs.awaitListening(service);

    assertThat(Programs.output(programs.python("python/doubling.py", socket.toString())))
        .containsExactly("[2. 4. 6. 8.] equal: True copied: False");
    service.getOutputStream().close();
    assertThat(Programs.output(service)).isEmpty();
    assertThat(folder).isEmptyDirectory();
  }
}
