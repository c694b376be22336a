package io.hurray4j.transport;

import static io.hurray4j.transport.Fixture.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A machine whose GPUs are the stand-in's, and the processes on it. The stand-in reports misuse on
 * standard error, which fails the test.
 */
public final class GpuHost implements BeforeEachCallback, AfterEachCallback {
  public static final String GPU_A = "a0a1a2a3-a4a5-a6a7-a8a9-aaabacadaeaf";
  private static final Path STAND_IN =
      Path.of(System.getProperty("project.root"), "device-runtime/cuda/target/stand-in");

  private final List<Child> children = new ArrayList<>();
  private Path folder;

  @Override
  public void beforeEach(ExtensionContext context) throws IOException {
    assumeTrue(
        Files.exists(STAND_IN.resolve("libcuda.so.1")) || System.getProperty("ci") != null,
        "the stand-in for libcuda was not built, which needs a C compiler on Linux amd64");
    folder = Files.createTempDirectory("hurray4j-gpu");
  }

  /**
   * Starts a {@link GpuMain} on GPU A, or on another by {@code GPU=B}; with NAME=VALUE settings.
   */
  public Child start(String... settings) throws IOException {
    Map<String, String> environment = new HashMap<>();
    environment.put("CUDA_VISIBLE_DEVICES", "0,1");
    environment.put("CUDA_STAND_IN_FOLDER", folder.toString());
    environment.put("LD_LIBRARY_PATH", STAND_IN.toString());
    for (String setting : settings) {
      environment.put(setting.split("=", 2)[0], setting.split("=", 2)[1]);
    }
    Child child = new Child(GpuMain.class, environment);
    children.add(child);
    run(child, "gpu " + environment.getOrDefault("GPU", "A"));
    return child;
  }

  public Address.Unix socket() {
    return Fixture.socketIn(folder);
  }

  /** Starts a process that is connected to {@code address}. */
  public Child connect(Object address, String... settings) throws IOException {
    Child client = start(settings);
    run(client, "connect " + address);
    return client;
  }

  public static void run(Child child, String... commands) throws IOException {
    for (String command : commands) {
      assertThat(child.ask(command)).as(command).isEqualTo("ok");
    }
  }

  public static void awaitAnswer(Child child, String command, Object answer)
      throws InterruptedException {
    await(
        () -> {
          try {
            return child.ask(command).equals(answer.toString());
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  @Override
  public void afterEach(ExtensionContext context) throws IOException {
    children.forEach(Child::kill);
    try {
      while (!children.isEmpty()) {
        children.removeLast().close();
      }
    } finally {
      if (folder != null) {
        try (Stream<Path> files = Files.list(folder)) {
          files.forEach(file -> file.toFile().delete());
        }
        Files.delete(folder);
      }
    }
  }
}
