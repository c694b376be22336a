package io.hurray4j.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.transport.internal.connection.ProcessBudget;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class HeapShortageTest {
  @RegisterExtension final Fixture fixture = new Fixture();

  @Test
  void aWriteThatTheStoreHasMadeIsNeverReportedAsRefused() throws Exception {
    TensorClient client = fixture.connect(fixture.serve(Fixture.LOOPBACK, fixture.serverOptions));
    long all = ProcessBudget.TRANSFERS.limit();
    Set<Boolean> outcomes = new HashSet<>();
    ProcessBudget.TRANSFERS.add(all);
    try {
      // Longer keys use up the connection's free allowance, at some length just before the result.
      for (int length = 2000; length < 4200; length += 20) {
        String key = "k".repeat(length);
        NamedTensors one = NamedTensors.of(key, fixture.tensor(fixture.clientMemory, new byte[1]));
        boolean succeeded = client.putAll(one).handle((done, failure) -> failure == null).join();
        assertThat(fixture.store.remove(key)).as("stored, at %d", length).isEqualTo(succeeded);
        outcomes.add(succeeded);
      }
    } finally {
      ProcessBudget.TRANSFERS.add(-all);
    }
    assertThat(outcomes).containsExactlyInAnyOrder(true, false);
  }
}
