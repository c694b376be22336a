package io.hurray4j.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.runtime.Tensor;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ClosedStoreTest {
  @RegisterExtension final Fixture fixture = new Fixture();

  @Test
  void refusesEveryVerbAndCallsNoKeyAbsent() throws IOException {
    TensorClient client = fixture.connect(fixture.serve(Fixture.LOOPBACK, fixture.serverOptions));
    Tensor tensor = fixture.tensor(client.allocator(), new byte[3]);
    client.put("k", tensor).join();
    fixture.store.close();

    List<Transfer<?>> transfers =
        List.of(
            client.fetch("k"),
            client.delete("k"),
            client.fetchAll(""),
            client.list(""),
            client.whenPresent("k", Duration.ofMinutes(1)),
            client.put("k", tensor));
    assertThat(transfers)
        .map(transfer -> Fixture.refusal(transfer).getMessage())
        .containsOnly("TENSOR_REFUSED: the store is closed");
  }
}
