package io.hurray4j.cli;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.Composition;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.HurrayFileWriter;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.Shard;
import io.hurray4j.codec.TensorDescriptor;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.Writer;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The packaged command, as a user starts it. */
@EnabledOnOs(OS.LINUX)
class LauncherIT {
  @TempDir Path directory;

  @BeforeAll
  static void buildIfNeedBe() throws Exception {
    assertThat(Run.toEnd(Run.launcher("256m", "--help")).exitCode()).isZero();
  }

  /** Returns a file of zeros, mostly a hole, whose last byte is 1. */
  private Path sparse(long size) throws IOException {
    Path path = directory.resolve("sparse file");
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
      if (size > 0) {
        file.seek(size - 1);
        file.write(1);
      }
    }
    return path;
  }

  private static void assertGone(long pid) throws IOException {
    Path process = Path.of("/proc/" + pid);
    assertThat(
            Files.notExists(process) || Files.readString(process.resolve("stat")).contains(") Z "))
        .as("process %d has ended", pid)
        .isTrue();
    assertThat(Files.readString(Path.of("/proc/net/unix"))).doesNotContain("hurray4j-" + pid + "-");
  }

  // The digests are sha256sum's.
  @ParameterizedTest
  @CsvSource({
    "0, e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
    "1, 4bf5122f344554c53bde2ebb8cd2b7e3d1600ad631c385a5d7cce23c7785459a",
    "3221225472, a37448ae20b50e2fe51b6668e48bfc3c1376f745194f37f3f7ae6fa0ebd3f1cf"
  })
  void anyFileCrossesInSharedMemoryWithASmallHeap(long size, String sha256) throws Exception {
    Path temporary = Files.createDirectory(directory.resolve("tmp"));
    JsonNode sent =
        Run.toEnd(
                Run.launcher(
                    "256m -Djava.io.tmpdir=" + temporary,
                    "send",
                    sparse(size),
                    "--raw",
                    "--json",
                    "--max-bytes=4GiB"))
            .json();
    assertThat(sent.get("path").asText()).isEqualTo("shared-memory");
    assertThat(sent.get("bytes").asLong()).isEqualTo(size);
    assertThat(sent.get("socket_bytes").asLong()).isBetween(100L, 4095L);
    assertThat(sent.findValuesAsText("sha256")).containsExactly(sha256);
    assertThat(sent.findValuesAsText("handle"))
        .containsExactly(BufferHandle.cpu(size, 4096).toHex());
    assertThat(sent.get("receiver_pid")).isNotEqualTo(sent.get("sender_pid"));
    assertGone(sent.get("receiver_pid").asLong());
    assertThat(temporary).isEmptyDirectory();
  }

  @ParameterizedTest
  @ValueSource(strings = {"TERM", "KILL"})
  void theReceiverNeverOutlivesTheSender(String signal) throws Exception {
    Process sender = Run.launcher("256m", "send", "-", "--raw").start();
    // More than a pipe holds, so the sender is connected and reading once this returns.
    sender.getOutputStream().write(new byte[1 << 20]);
    ProcessHandle receiver = sender.children().findFirst().orElseThrow();
    assertThat(Files.readString(Path.of("/proc/net/unix")))
        .contains("hurray4j-" + receiver.pid() + "-");

    assertThat(
            new ProcessBuilder("bash", "-c", "kill -" + signal + " " + sender.pid())
                .start()
                .waitFor())
        .isZero();
    assertThat(sender.waitFor()).isGreaterThan(128);
    for (int tries = 0;
        Files.readString(Path.of("/proc/net/unix")).contains("hurray4j-" + receiver.pid() + "-")
            && tries < 2000;
        tries++) {
      Thread.sleep(10);
    }
    assertGone(receiver.pid());
  }

  @Test
  void aMillionHandlesOnOneLineAreDecodedInASmallHeap() throws Exception {
    Path hex =
        Files.writeString(
            directory.resolve("hex"), "c0000000000000004000000001000200 ".repeat(1_000_000));
    Process decode =
        Run.launcher("16m", "decode", "--json", "-").redirectInput(hex.toFile()).start();
    assertThat(decode.inputReader().lines().filter(line -> line.endsWith("\"unified\"}")).count())
        .isEqualTo(1_000_000);
    assertThat(decode.waitFor()).isZero();
  }

  @Test
  void decodeAnswersEachLineAsItComesAndEndsQuietlyOnAClosedPipe() throws Exception {
    Process decode = Run.launcher("64m", "decode", "-").start();
    try (Writer in = decode.outputWriter()) {
      in.append("c0000000000000004000000001000200\n").flush();
      assertThat(decode.inputReader().readLine()).endsWith("unified");
      decode.getInputStream().close();
      in.append("c0000000000000004000000001000200\n");
    }
    assertThat(decode.getErrorStream().readAllBytes()).isEmpty();
    assertThat(decode.waitFor()).isEqualTo(1);
  }

  @Test
  void aHundredThousandTensorsInOnePartitionValidateInASmallHeap() throws Exception {
    int count = 100_000;
    Shape whole = Shape.of(count / 100, 100);
    Path path = directory.resolve("many.hrry");
    try (HurrayFileWriter writer =
        HurrayFileWriter.create(path, HurrayFileWriter.Options.defaults())) {
      Layout head = new Layout.Composite(Composition.PARTITION, count);
      writer.write(
          "head",
          TensorDescriptor.builder(ElementType.UINT8, whole).layout(head).build(),
          List.of());
      for (long i = 0; i < count; i++) {
        TensorDescriptor member =
            TensorDescriptor.builder(ElementType.UINT8, Shape.of(1, 1))
                .shard(new Shard(whole, List.of(i / 100, i % 100)))
                .build();
        writer.write(
            "model.layers." + i + ".weight", member, List.of(ByteSource.wrap(new byte[1])));
      }
      writer.commit();
    }
    assertThat(Run.toEnd(Run.launcher("256m", "validate", "--json", path)).json().get("findings"))
        .isEmpty();
    assertThat(Run.toEnd(Run.launcher("256m", "inspect", "--json", path)).json().get("tensors"))
        .hasSize(count + 1);
  }

  @Test
  void aSparse20GiBFileValidatesInASmallHeap() throws Exception {
    long size = 20L << 30;
    byte[] descriptor = TensorDescriptor.of(ElementType.UINT8, size).encode();
    ByteBuffer front =
        ByteBuffer.allocate(4096).order(LITTLE_ENDIAN).put("HRRYFILE".getBytes(US_ASCII));
    front.putInt(1).putInt(0).putInt(4096).putLong(64).putLong(1).put(64, descriptor);
    ByteBuffer back = ByteBuffer.allocate(43 + 40).order(LITTLE_ENDIAN);
    back.putLong(1)
        .putShort((short) 1)
        .put((byte) 'w')
        .putLong(64)
        .putInt(descriptor.length)
        .putLong(4096)
        .putLong(size)
        .putInt(0);
    back.putLong(4096 + size).putLong(43).put(back.limit() - 4, "HRRY".getBytes(US_ASCII));
    Path path = directory.resolve("sparse.hrry");
    try (FileChannel file =
        FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
      file.write(front.clear(), 0);
      file.write(back.clear(), 4096 + size);
    }
    assertThat(
            Run.toEnd(Run.launcher("256m", "validate", "--json", "--deep", path))
                .json()
                .findValuesAsText("code"))
        .containsExactly("INDEX_CRC_ABSENT");
  }

  @Test
  void theLauncherWorksThroughALinkFromAnyDirectory() throws Exception {
    Path link =
        Files.createSymbolicLink(directory.resolve("my link"), Run.ROOT.resolve("bin/hurray4j"));
    ProcessBuilder encode =
        new ProcessBuilder(link.toString(), "encode", "--size=0", "--alignment=1");
    assertThat(Run.toEnd(encode.directory(directory.toFile())))
        .isEqualTo(new Run(0, "00000000000000000100000000000000\n", ""));
    Files.delete(link);
  }

  @ParameterizedTest
  @ValueSource(strings = {"C", "xx_XX.UTF-8"})
  void aNameThatIsNotAsciiSurvivesALocaleThatCannotSpellIt(String locale) throws Exception {
    // The shell makes the name, since this JVM's own locale may not spell it either.
    String script = "name=$(printf '\\303\\251'); echo >$name; exec \"$0\" send $name --raw --json";
    ProcessBuilder shell =
        new ProcessBuilder("bash", "-c", script, Run.ROOT.resolve("bin/hurray4j").toString())
            .directory(directory.toFile());
    shell.environment().keySet().removeIf(name -> name.startsWith("LC_"));
    shell.environment().put("LANG", locale);

    assertThat(Run.toEnd(shell).json().findValuesAsText("key")).containsExactly("é");
  }
}
