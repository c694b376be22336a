package io.hurray4j.usage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.nio.file.Path;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An application whose build has chosen other versions of Protobuf or Netty than ours. */
@EnabledOnOs(OS.LINUX)
class OtherVersionsTest {
  @TempDir Path directory;

  /** Runs a handoff on a class path of these parts. */
  private String runWith(String... jars) throws Exception {
    Path classes = directory.resolve("classes");
    Jdk.compile("-cp", Jdk.LIBRARIES, "-d", classes, Jdk.PROGRAMS.resolve("app/app/Main.java"));
    String classPath = classes + File.pathSeparator + String.join(File.pathSeparator, jars);
    return Jdk.CURRENT.run(
        directory, "--enable-native-access=ALL-UNNAMED", "-cp", classPath, "app.Main");
  }

  @ParameterizedTest
  @ValueSource(strings = {"protobuf-java-3.25", "protobuf-java-4.32"})
  void theApplicationsProtobufDoesNotMatter(String jar) throws Exception {
    assertThat(runWith(Jdk.otherVersions(jar), Jdk.LIBRARIES).lines())
        .last()
        .isEqualTo("shared-memory");
    assertThat(Jdk.libraries("protobuf")).as("what we add to its class path").isEmpty();
  }

  @Test
  void theOldestNettyWillDo() throws Exception {
    assertThat(
            runWith(Jdk.otherVersions(Jdk.OLDEST_NETTY), Jdk.libraries("^(?!.*/netty-)")).lines())
        .last()
        .isEqualTo("shared-memory");
  }

  @Test
  void anOlderNettyIsNamed() {
    assertNettyIsNamed(
        () ->
            runWith(
                Jdk.otherVersions("4.1.111"),
                Jdk.otherVersions(Jdk.OLDEST_NETTY),
                Jdk.libraries("^(?!.*/netty-)")));
  }

  @Test
  void aMixOfNettysIsNamed() {
    assertNettyIsNamed(() -> runWith(Jdk.otherVersions("classes-epoll"), Jdk.LIBRARIES));
  }

  private static void assertNettyIsNamed(ThrowingCallable run) {
    assertThatThrownBy(run)
        .hasMessageContaining(
            "hurray4j needs one version of Netty, 4.1.112 or later, and found 4.1.")
        .hasMessageNotContaining("NoClassDefFoundError");
  }
}
