package io.hurray4j.cli.limits;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TensorClient;
import io.hurray4j.transport.TransferPath;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code serve} owns the bytes that it stores, and charges them at about their size. */
@EnabledOnOs(OS.LINUX)
class StoreMemoryIT {
  @AutoClose private final Scene scene = new Scene();

  @Test
  @SuppressWarnings("restricted") // It writes as a native library would, which kept the address.
  void writingToMemoryAfterItsPutChangesNothingThatIsServed() throws Exception {
    Child server = scene.serve("unix").listen();
    TensorClient writer = scene.connect(server);
    TensorClient reader = scene.connect(server);
    for (Allocator allocator : List.of(writer.allocator(), Allocator.shared("own", 1 << 30))) {
      for (int size : List.of(16, 64 << 10, 8 << 20)) {
        try (Tensor tensor = Values.tensor(allocator, "k", size, 0)) {
          MemorySegment memory;
          try (View view = tensor.bytes(0).write(JAVA_BYTE, AccessPolicy.ZERO_COPY)) {
            memory = MemorySegment.ofAddress(view.segment().address()).reinterpret(size);
          }
          assertThat(Values.get(writer.put("k", tensor)).path())
              .isEqualTo(TransferPath.SHARED_MEMORY);
          memory.fill((byte) 1);
          Values.check(reader, "k", size, 0);
          Values.check(writer, "k", size, 0);
        }
      }
    }
  }

  @Test
  void aProducerThatHasLeftIsChargedForNothingThatTheServerKeeps() throws Exception {
    Child server = scene.serve("unix").listen();
    Set<String> lent;
    try (TensorClient producer = scene.connect(server)) {
      Values.get(Values.put(producer, "small", 16, 0));
      Values.get(Values.put(producer, "large", 8 << 20, 0));
      lent = segmentsOf(ProcessHandle.current().pid());
    }
    assertThat(lent).isNotEmpty();
    long pid = server.process().pid();
    assertThat(Scene.eventually(() -> Collections.disjoint(segmentsOf(pid), lent))).isTrue();
    Values.check(scene.connect(server), "large", 8 << 20, 0);
  }

  /** Returns the inodes of the shared segments that a process maps. */
  private static Set<String> segmentsOf(long pid) {
    try {
      return Files.readAllLines(Path.of("/proc/" + pid + "/maps")).stream()
          .filter(line -> line.contains("/memfd:"))
          .map(line -> line.split(" +", 6)[4])
          .collect(Collectors.toSet());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Test
  void smallPutsFromManyShortConnectionsTakeLittleRoom() throws Exception {
    Child server = scene.serve("unix", "--max-bytes=1MiB").listen();
    for (int i = 0; i < 100; i++) {
      try (TensorClient client = scene.connect(server)) {
        Values.get(Values.put(client, "k" + i, 16, 0));
      }
    }
    TensorClient client = scene.connect(server);
    Values.putAll(client, client.allocator(), Values.keys("k", 100, 3000), 16, 0);
    Values.checkAll(client, Values.keys("k", 0, 3000), 16, 0);
  }

  @Test
  void smallPutsFromManyConnectionsThatStayOpenTakeLittleRoom() throws Exception {
    Child server = scene.serve("unix", "--max-bytes=1MiB").listen();
    for (int i = 0; i < 40; i++) {
      Values.putAndCheck(scene.connect(server), "k" + i, 16);
    }
  }

  @ParameterizedTest
  @CsvSource({"unix, 39", "unix, 2496", "unix, 2", "tcp, 39"})
  void theTensorsOfAServedFileCanBeReplacedAgainAndAgain(String scheme, int count)
      throws Exception {
    int size = (156 << 20) / count;
    Path file = scene.file(0, count, size, 0);
    Child server = scene.serve(scheme, "--max-bytes=256MiB", file).listen();
    TensorClient client = scene.connect(server);
    List<String> keys = new ArrayList<>(Values.keys("t", 0, count));
    Values.check(client, "t0", size, 0);
    for (int version = 1; version <= 2; version++) {
      Collections.shuffle(keys, new Random(version));
      Values.putAll(client, client.allocator(), keys, size, version);
    }
    Values.checkAll(client, keys, size, 2);
  }

  @Test
  void aReaderThatHoldsOneTensorDoesNotStopTheRestFromBeingReplaced() throws Exception {
    int size = 1 << 20;
    Child server = scene.serve("unix", "--max-bytes=256MiB", scene.file(0, 156, size, 0)).listen();
    try (ReceivedTensor unused = Values.get(scene.connect(server).fetch("t70"))) {
      TensorClient writer = scene.connect(server);
      for (int i = 0; i < 2 * 156; i++) {
        Values.get(Values.put(writer, "t" + i % 156, size, 1));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"unix", "tcp"})
  void replacementsThatAreSentAllAtOnceFitToo(String scheme) throws Exception {
    int size = 4 << 20;
    Child server = scene.serve(scheme, "--max-bytes=256MiB", scene.file(0, 39, size, 0)).listen();
    TensorClient client = scene.connect(server);
    List<CompletableFuture<Receipt>> puts = new ArrayList<>();
    for (int i = 0; i < 39; i++) {
      puts.add(Values.put(client, "t" + i, size, 1));
    }
    for (int i = 0; i < 39; i++) {
      Values.get(puts.get(i));
      Values.check(client, "t" + i, size, 1);
    }
  }
}
