package io.hurray4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hurray4j.cli.console.Progress;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.Composition;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.HurrayFileWriter;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.Shard;
import io.hurray4j.codec.TensorDescriptor;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** A real server, with {@code send --to} and {@code fetch} as its clients. */
@EnabledOnOs(OS.LINUX)
class ServeIT {
  private static final Path MODEL =
      Run.ROOT.resolve("formats/src/test/resources/arrays/sample.safetensors");

  @TempDir Path directory;

  private Path random(String name, int size) throws IOException {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    return Files.write(directory.resolve(name), bytes);
  }

  private static List<JsonNode> tensors(Path file) throws IOException {
    return Run.of("inspect", "--json", "--sha256", file)
        .json()
        .get("tensors")
        .valueStream()
        .toList();
  }

  @Test
  void aUnixServerPassesOnFilesAndPutsWithNoCopyAndLeavesNoSocket() throws IOException {
    Path sockets = Files.createDirectory(directory.resolve("sockets"));
    Path out = directory.resolve("out");
    Path large = random("large", 3 << 20);
    try (Served server = Served.start("--listen", "unix:" + sockets.resolve("s"), MODEL)) {
      for (JsonNode tensor : tensors(MODEL)) {
        Run.of(
                "fetch",
                tensor.get("name").asText(),
                "--from",
                server.address(),
                "--out",
                out,
                "--json")
            .json();
        for (String field : List.of("name", "type_tag", "shape", "buffer_sha256")) {
          assertThat(tensors(out).getFirst().get(field)).isEqualTo(tensor.get(field));
        }
      }
      JsonNode sent = Run.of("send", large, "--raw", "--to", server.address(), "--json").json();
      assertThat(sent.get("path").asText()).isEqualTo("shared-memory");
      assertThat(sent.findValues("sha256")).isEmpty();
      assertThat(sent.has("receiver_pid")).isFalse();
      for (String path : List.of("shared-memory", "socket")) {
        JsonNode fetched =
            Run.of(
                    "fetch",
                    "large",
                    "--from",
                    server.address(),
                    "--out",
                    out,
                    "--raw",
                    "--json",
                    "--copy=" + path.equals("socket"))
                .json();
        assertThat(fetched.get("path").asText()).isEqualTo(path);
        assertThat(Files.mismatch(out, large)).isEqualTo(-1);
      }
      Run.of("fetch", "absent", "--from", server.address(), "--out", out)
          .assertFailed(1, "UNKNOWN_TENSOR");
      assertThat(Files.mismatch(out, large)).isEqualTo(-1);
      Run.of("serve", "--listen", server.address()).assertFailed(1, "in use");
    }
    assertThat(sockets).isEmptyDirectory();
  }

  @Test
  void aFullServerRefusesAndKeepsWhatItHadAndACompositeCrossesWhole() throws IOException {
    Path out = directory.resolve("out");
    Path first = random("first", 600_000);
    try (Served server = Served.start("--listen", "tcp://127.0.0.1:0", "--max-bytes", "1MiB")) {
      Run.of("send", first, "--raw", "--key", "k", "--to", server.address(), "--json").json();
      Run.of("send", random("second", 2 << 20), "--raw", "--key", "k", "--to", server.address())
          .assertFailed(1, "NO_ROOM");
      Run.of("fetch", "k", "--from", server.address(), "--out", out, "--raw", "--json").json();
      assertThat(Files.mismatch(out, first)).isEqualTo(-1);

      Path whole = composite();
      assertThat(
              Run.of("send", whole, "--to", server.address(), "--json")
                  .json()
                  .findValuesAsText("key"))
          .containsExactly("a", "b");
      Run.of("fetch", "head", "--from", server.address(), "--out", out, "--json").json();
      assertThat(tensors(out))
          .map(tensor -> tensor.get("buffer_sha256"))
          .isEqualTo(tensors(whole).stream().map(tensor -> tensor.get("buffer_sha256")).toList());
      Run.of("fetch", "head", "--from", server.address(), "--out", out, "--raw")
          .assertFailed(1, "composite");
    }
  }

  private Path composite() throws IOException {
    Path path = directory.resolve("composite.hrry");
    Shape whole = Shape.of(2);
    try (HurrayFileWriter writer =
        HurrayFileWriter.create(path, HurrayFileWriter.Options.defaults())) {
      writer.write(
          "head",
          TensorDescriptor.builder(ElementType.UINT8, whole)
              .layout(new Layout.Composite(Composition.PARTITION, 2))
              .build(),
          List.of());
      for (long i = 0; i < 2; i++) {
        writer.write(
            i == 0 ? "a" : "b",
            TensorDescriptor.builder(ElementType.UINT8, Shape.of(1))
                .shard(new Shard(whole, List.of(i)))
                .build(),
            List.of(ByteSource.wrap(new byte[] {(byte) i})));
      }
      writer.commit();
    }
    return path;
  }

  @Test
  void tlsChecksBothEnds() throws Exception {
    Path cert = directory.resolve("cert.pem");
    Path key = directory.resolve("key.pem");
    Path out = directory.resolve("out");
    String make =
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext"
            + " subjectAltName=DNS:localhost -keyout key.pem -out cert.pem";
    assertThat(
            Run.toEnd(new ProcessBuilder(List.of(make.split(" "))).directory(directory.toFile()))
                .exitCode())
        .isZero();
    Path data = random("data", 100_000);
    String identity = "--tls-cert=" + cert;
    String secret = "--tls-key=" + key;
    String trust = "--tls-ca=" + cert;
    try (Served server = Served.start("--listen=tls://localhost:0", identity, secret, trust)) {
      String from = "--from=" + server.address();
      Run.of("send", data, "--raw", "--to", server.address(), identity, secret, trust, "--json")
          .json();
      Run.of("fetch", "data", "--raw", "--out", out, from, trust)
          .assertFailed(1, "could not connect");
      Run.of("fetch", "data", "--raw", "--out", out, from, identity, secret)
          .assertFailed(1, "could not connect");
      assertThat(out).doesNotExist();
      Run.of("fetch", "data", "--raw", "--out", out, from, identity, secret, trust, "--json")
          .json();
      assertThat(Files.mismatch(out, data)).isEqualTo(-1);
    }
  }

  @Test
  void aCompositeIsChosenWithItsMembersAndNamedAsSendNamesIt() throws IOException {
    Path stream = directory.resolve("s.hrs");
    Path file = directory.resolve("back.hrry");
    assertThat(Run.of("convert", composite(), stream, "--tensor", "head").exitCode()).isZero();
    assertThat(Run.of("convert", stream, file, "--key", "k").exitCode()).isZero();

    assertThat(tensors(file))
        .map(tensor -> tensor.get("name").asText())
        .containsExactly("k", "k.1", "k.2");
    assertThat(Run.of("send", stream, "--key", "k", "--json").json().findValuesAsText("key"))
        .containsExactly("k.1", "k.2");
  }

  @Test
  void aTensorFromAPipeDoesNotWaitForTheNextAndKeepsItsAlignment() throws Exception {
    Path out = directory.resolve("out.hrry");
    TensorDescriptor aligned =
        TensorDescriptor.builder(ElementType.UINT8, Shape.of(1)).alignment(65536).build();
    try (Served server = Served.start("--listen", "tcp://127.0.0.1:0")) {
      Process sender =
          Run.launcher("64m", "send", "-", "--key", "k", "--to", server.address()).start();
      try (OutputStream pipe = sender.getOutputStream()) {
        for (int i = 0; i < 2; i++) {
          pipe.write(aligned.encode());
          pipe.write(i);
        }
        pipe.flush();
        while (Run.of("fetch", "k.1", "--from", server.address(), "--out", out).exitCode() != 0) {
          assertThat(sender.waitFor(50, TimeUnit.MILLISECONDS))
              .as("the sender has ended")
              .isFalse();
        }
      }
      assertThat(sender.waitFor()).isZero();
    }
    assertThat(tensors(out).getFirst().at("/handles/0").asText())
        .isEqualTo(aligned.buffers().getFirst().toHex());
  }

  @Test
  void wrongUsageIsNamedBeforeAnythingListens() throws IOException {
    Run.of("serve", "--listen", "localhost:1").assertFailed(2, "unix:PATH");
    Run.of("serve", "--listen", "tls://localhost:0").assertFailed(2, "needs --tls-cert");
    Run.of("serve", "--listen", "tcp://127.0.0.1:0", "--tls-ca", MODEL)
        .assertFailed(2, "not encrypted");
    Run.of("serve", "--listen", "tcp://127.0.0.1:0", MODEL, MODEL)
        .assertFailed(1, "both have a tensor named");
    Run.of("serve", "--listen", "tcp://127.0.0.1:0", "--max-bytes=1", MODEL)
        .assertFailed(1, "NO_ROOM");
    Run.of("fetch", "w", "--from", "unix:none", "--out", "-").assertFailed(2, "standard output");
    Run.of("conformance", "--server", "unix:none", "--tls-ca", MODEL)
        .assertFailed(2, "not encrypted");
    Run.of("send", MODEL, "--tls-ca", MODEL).assertFailed(2, "not encrypted");
    Run.of("send", MODEL, "--atomic").assertFailed(2, "needs --to");
    Run.of("fetch", "--from=unix:none", "--out=o").assertFailed(2, "either a KEY or --prefix");
    Run.of("fetch", "--prefix=", "--raw", "--from=unix:none", "--out=o").assertFailed(2, "a KEY");
    Run.of("call", "m", "--to=unix:none", "--timeout=-1").assertFailed(2, "number of seconds");
    Run.of("ls", "--from=tcp://127.0.0.1:1", "--allow-user=root").assertFailed(2, "needs a unix:");
    Run.of("ls", "--from=unix:none", "--allow-user=no.such").assertFailed(2, "no user is named");
    Run.of("send", MODEL, "--to", "unix:" + directory.resolve("none"))
        .assertFailed(1, "no such socket");
  }

  @Test
  void theBarShowsTheShareThatHasCrossed() {
    assertThat(Progress.line("a\033b", 5 << 20, 10 << 20))
        .doesNotContain("\033")
        .endsWith(" [###############---------------] 5 of 10 MiB");
  }
}
