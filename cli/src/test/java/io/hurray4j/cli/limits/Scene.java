package io.hurray4j.cli.limits;

import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.cli.Main;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.HurrayFileWriter;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.transport.Address;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TlsOptions;
import io.hurray4j.transport.TransportOptions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** A folder that any user may write, and the processes and connections of one test. */
@SuppressWarnings("try") // No try statement closes it; JUnit does.
final class Scene implements AutoCloseable {
  static final Path ROOT = Path.of(System.getProperty("project.root"));
  static final Duration PATIENCE = Duration.ofSeconds(90);

  private final Path folder;
  private final Deque<AutoCloseable> open = new ConcurrentLinkedDeque<>();

  Scene() {
    try {
      folder = Files.createTempDirectory("hurray4j");
      Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxrwxrwx"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns whether what another process does leads to {@code condition} in time. */
  static boolean eventually(BooleanSupplier condition) throws InterruptedException {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() > deadline) {
        return false;
      }
      Thread.sleep(20);
    }
    return true;
  }

  Path path(String name) {
    return folder.resolve(name);
  }

  String socket() {
    return "unix:" + path("s");
  }

  <T extends AutoCloseable> T closeLater(T resource) {
    open.push(resource);
    return resource;
  }

  Child start(ProcessBuilder builder) throws IOException {
    Path log = Files.createTempFile(folder, "output", ".log");
    builder.environment().remove("JAVA_TOOL_OPTIONS"); // The JVM would announce them.
    builder.redirectErrorStream(true).redirectOutput(log.toFile());
    return closeLater(new Child(builder.start(), log));
  }

  Jvm command(Object... args) {
    return new Jvm(this, Main.class.getName(), args);
  }

  Jvm program(Class<?> main, Object... args) {
    return new Jvm(this, main.getName(), args);
  }

  /** Returns a {@code serve} command on {@code "unix"}, {@code "tcp"} or {@code "tls"}. */
  Jvm serve(String scheme, Object... args) throws IOException, InterruptedException {
    String address = scheme.equals("unix") ? socket() : scheme + "://127.0.0.1:0";
    List<Object> words = new ArrayList<>(List.of("serve", "--listen", address));
    if (scheme.equals("tls")) {
      String certify =
          "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a"
              + " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem";
      start(new ProcessBuilder(certify.split(" ")).directory(folder.toFile())).exits(0);
      words.addAll(List.of("--tls-cert", certificate(), "--tls-key", path("key.pem")));
    }
    words.addAll(List.of(args));
    return command(words.toArray());
  }

  Path certificate() {
    return path("cert.pem");
  }

  TensorClient connect(Child server) throws IOException, InterruptedException {
    TransportOptions options = TransportOptions.defaults();
    if (server.address() instanceof Address.Tls) {
      options = options.withTls(TlsOptions.defaults().withTrustedServers(certificate()));
    }
    return closeLater(TensorClient.connect(server.address(), options));
  }

  /** Connects to a server that may still be noticing that earlier clients have gone. */
  TensorClient connectOnceThereIsRoom(Child server) throws IOException, InterruptedException {
    long deadline = System.nanoTime() + PATIENCE.toNanos() / 3;
    while (true) {
      try {
        return connect(server);
      } catch (IOException full) {
        assertThat(System.nanoTime()).as("%s%n%s", full, server.output()).isLessThan(deadline);
        Thread.sleep(100);
      }
    }
  }

  /** Writes a file whose tensors {@code t<first>} and on hold the {@link Values} of a version. */
  Path file(int first, int count, int size, int version) throws IOException {
    Path file = path("from" + first + "v" + version + ".hrry");
    try (HurrayFileWriter writer =
        HurrayFileWriter.create(file, HurrayFileWriter.Options.defaults())) {
      for (int i = first; i < first + count; i++) {
        writer.write(
            "t" + i,
            TensorDescriptor.of(ElementType.UINT8, size),
            List.of(ByteSource.wrap(Values.of("t" + i, size, version))));
      }
      writer.commit();
    }
    return file;
  }

  @Override
  public void close() throws Exception {
    // Processes go first, so that no client waits for one that has stopped answering.
    open.stream().filter(Child.class::isInstance).map(Child.class::cast).forEach(Child::close);
    for (AutoCloseable resource : open) {
      resource.close();
    }
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    }
  }
}
