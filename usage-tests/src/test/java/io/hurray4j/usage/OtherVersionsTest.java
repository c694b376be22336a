package io.hurray4j.usage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** An application whose build has chosen other versions of Protobuf or Netty than ours. */
@EnabledOnOs(OS.LINUX)
class OtherVersionsTest {
  @TempDir Path directory;

  /** Runs a handoff with the jars whose names start with {@code prefix} ahead of {@code ours}. */
  private String runWith(String prefix, String ours) throws Exception {
    Path classes = directory.resolve("classes");
    Jdk.compile("-cp", Jdk.LIBRARIES, "-d", classes, Jdk.PROGRAMS.resolve("app/app/Main.java"));
    String theirs;
    try (Stream<Path> jars = Files.list(Jdk.ROOT.resolve("usage-tests/target/other-versions"))) {
      theirs =
          jars.filter(jar -> jar.getFileName().toString().startsWith(prefix))
              .map(Path::toString)
              .collect(Collectors.joining(File.pathSeparator));
    }
    assertThat(theirs).isNotEmpty();
    String classPath = String.join(File.pathSeparator, classes.toString(), theirs, ours);
    return Jdk.CURRENT.run(
        directory, "--enable-native-access=ALL-UNNAMED", "-cp", classPath, "app.Main");
  }

  @ParameterizedTest
  @ValueSource(strings = {"protobuf-java-3.25", "protobuf-java-4.32"})
  void theApplicationsProtobufDoesNotMatter(String jar) throws Exception {
    assertThat(runWith(jar, Jdk.LIBRARIES).lines()).last().isEqualTo("shared-memory");
    assertThat(Jdk.libraries("protobuf")).as("what we add to its class path").isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"netty-, ^(?!.*/netty-)", "netty-, .", "netty-transport-classes-epoll, ."})
  void anOlderNettyIsNamed(String theirs, String ours) {
    assertThatThrownBy(() -> runWith(theirs, Jdk.libraries(ours)))
        .hasMessageContaining("hurray4j needs Netty 4.2, and found 4.1.")
        .hasMessageNotContaining("NoClassDefFoundError");
  }
}
