package io.hurray4j.usage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** A named module that uses the libraries, with the flags that docs/building.md gives. */
@EnabledOnOs(OS.LINUX)
class ModulePathTest {
  private static final String NATIVE_JARS = "(netty|lwjgl)[^/]*-linux[^/]*\\.jar$";

  @TempDir Path directory;

  private String run(String nativeAccess, String main) throws Exception {
    assertThat(Jdk.ROOT.resolve("docs/building.md")).content().contains(nativeAccess.split(" "));
    Path app = Jdk.PROGRAMS.resolve("app");
    Path classes = directory.resolve("classes");
    String modules = Jdk.libraries("^(?!.*" + NATIVE_JARS + ")");
    Jdk.compile(
        "-p",
        modules,
        "-d",
        classes,
        app.resolve("module-info.java"),
        app.resolve("app/" + main + ".java"));
    return Jdk.CURRENT.run(
        directory,
        "--enable-native-access=" + nativeAccess.replace(' ', ','),
        "-XX:+IgnoreUnrecognizedVMOptions", // JDK 21 denies it without the next flag.
        "--illegal-native-access=deny",
        "--class-path=" + Jdk.libraries(NATIVE_JARS),
        "--module-path=" + classes + File.pathSeparator + modules,
        "--module=app/app." + main);
  }

  @Test
  void aModuleHandsOverATensorInSharedMemoryOnEpoll() throws Exception {
    String modules =
        "io.hurray4j.runtime"
            + " io.hurray4j.transport,io.netty.common,io.netty.transport.classes.epoll,io.netty.transport.unix.common";

    assertThat(run(modules, "Main").lines())
        .containsExactly(
            "io.hurray4j.runtime", "weights: float32 [2, 3] row_major", "shared-memory");
  }

  @Test
  void aModuleFindsTheOpenClBackEnd() throws Exception {
    assumeTrue(
        System.getProperty("ci") != null || Files.exists(Path.of("/etc/OpenCL/vendors/pocl.icd")),
        "PoCL is not installed");

    assertThat(run("io.hurray4j.runtime io.hurray4j.runtime.opencl,org.lwjgl", "OnOpenCl").lines())
        .containsExactly("7");
  }
}
