package io.hurray4j.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.childjvm.ChildJvm;
import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.interop.DescriptorBudget;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class FewDescriptorsTest {
  @RegisterExtension final Fixture fixture = new Fixture();

  @Test
  void everyClientThatIsAdmittedGetsItsAnswers(@TempDir Path directory) throws Exception {
    Process server =
        new ChildJvm()
            .shortLived()
            .under(List.of("prlimit", "--nofile=256"))
            .builder(ChildMain.class.getName())
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    fixture.closeLater(() -> server.destroyForcibly().waitFor());
    Address address = Fixture.socketIn(directory);
    server.outputWriter(UTF_8).append("methods " + address + "\n").flush();
    assertThat(server.inputReader(UTF_8).readLine()).isEqualTo(address.toString());
    List<TensorClient> clients = new ArrayList<>();
    try {
      while (clients.size() < 128) {
        clients.add(fixture.closeLater(TensorClient.connect(address, fixture.clientOptions)));
      }
    } catch (IOException full) {
      assertThat(full).hasMessageContaining("file descriptors");
    }
    assertThat(clients).hasSizeBetween(80, 127);

    List<CompletableFuture<NamedTensors>> answers = new ArrayList<>();
    for (TensorClient client : clients) {
      float[] values = {answers.size(), 1};
      try (NamedTensors inputs =
          NamedTensors.of("x", Tensor.copyOf(client.allocator(), values, Shape.of(2)))) {
        answers.add(client.call("sum", inputs));
      }
    }
    for (int i = 0; i < answers.size(); i++) {
      try (NamedTensors outputs = answers.get(i).join()) {
        assertThat(outputs.get("sums").toFloatArray()).containsExactly(i + 1);
      }
    }
  }

  @Test
  void aPoolThatCanMakeNoSegmentCopiesAndSaysWhy(@TempDir Path directory) throws Exception {
    TensorClient client =
        fixture.connect(fixture.listen(Fixture.socketIn(directory), fixture.serverOptions));
    byte[] contents = Fixture.random(5000);
    int spent = 0;
    try {
      while (DescriptorBudget.SEGMENT.tryAcquire(1)) {
        spent++;
      }
      Receipt receipt = client.put("k", fixture.tensor(client.allocator(), contents)).join();
      assertThat(receipt.copyReason()).get().asString().contains("ulimit -n");
      assertThat(Fixture.contents(fixture.take().tensor().bytes(0))).isEqualTo(contents);
    } finally {
      DescriptorBudget.release(spent);
    }
    assertThat(client.put("k", fixture.tensor(client.allocator(), contents)).join().path())
        .isEqualTo(TransferPath.SHARED_MEMORY);
  }
}
