package io.hurray4j.transport;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URL;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** An application that has closed its clients and servers can be unloaded, as a Spark job is. */
@EnabledOnOs(OS.LINUX)
class UnloadingTest {
  @TempDir Path directory;

  @Test
  void aClassLoaderThatHasMadeCallsAndClosedEverythingIsCollected() throws Exception {
    URL tests = getClass().getProtectionDomain().getCodeSource().getLocation();
    Process child =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-XX:SoftRefLRUPolicyMSPerMB=0", // The JDK caches the types of records softly.
                "-XX:TieredStopAtLevel=1",
                "-cp",
                Path.of(tests.toURI()).toString(),
                UnloadingMain.class.getName(),
                System.getProperty("java.class.path"),
                directory.resolve("s").toString())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    try {
      assertThat(child.inputReader().lines())
          .containsExactly("shared-memory", "shared-memory", "0 alive");
    } finally {
      child.destroyForcibly().waitFor();
    }
  }
}
