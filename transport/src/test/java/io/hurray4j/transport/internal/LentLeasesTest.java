package io.hurray4j.transport.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.hurray4j.transport.internal.metrics.ConnectionMetrics;
import io.hurray4j.transport.internal.metrics.MetricsGroup;
import io.hurray4j.transport.internal.plane.LentLeases;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.wire.Refusal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LentLeasesTest {
  private final ConnectionMetrics meter = new ConnectionMetrics(MetricsGroup.PROCESS);
  private final LentLeases leases = new LentLeases(meter);
  private final Map<Long, Boolean> ended = new HashMap<>();

  private long start() {
    long[] id = {0};
    id[0] = leases.start(released -> assertThat(ended.put(id[0], released)).isNull()).getLeaseId();
    return id[0];
  }

  private void release(long first, long more) throws Refusal {
    leases.onRelease(Envelope.newBuilder().setLeaseId(first).setMoreLeases(more).build());
  }

  @ParameterizedTest
  @ValueSource(ints = {30, 50, 70})
  void eachLeaseEndsOnceHoweverTheyAreReleased(int percentStarted) throws Refusal {
    Random random = new Random(percentStarted);
    List<Long> live = new ArrayList<>();
    for (int step = 0; step < 3_000; step++) {
      if (live.isEmpty() || random.nextInt(100) < percentStarted) {
        live.add(start());
      } else {
        long id = live.remove(random.nextInt(live.size()));
        release(id, 0);
        assertThat(ended.get(id)).isTrue();
        assertThatThrownBy(() -> release(id, 0)).isInstanceOf(Refusal.class);
      }
      assertThat(meter.read().liveLeases()).isEqualTo(live.size());
    }
    live.add(start());

    leases.end();

    assertThat(live).allMatch(id -> !ended.get(id));
    assertThat(meter.read().liveLeases()).isZero();
  }

  @Test
  void aRunEndsAcrossPagesAndStopsAtTheFirstIdThatIsNotLive() {
    for (int i = 0; i < 100; i++) {
      start();
    }

    assertThat(catchThrowableOfType(Refusal.class, () -> release(3, -1)).text())
        .contains("lease 101 is not live");
    assertThat(ended).hasSize(98).doesNotContainKeys(1L, 2L);
  }
}
