package io.hurray4j.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class SpeedupTest {
  private static Timing turns(Double... nanos) {
    return Timing.of("side", List.of(nanos));
  }

  @Test
  void aMachineThatChangesSpeedCancelsOut() {
    // The medians fall into different groups, and their ratio would be 3.
    Timing ours = turns(1.0, 1.0, 1.0, 1.0, 3.0, 3.0, 3.0);
    Timing baseline = turns(1.0, 1.0, 1.0, 3.0, 3.0, 3.0, 3.0);
    assertThat(Speedup.of(ours, baseline)).isEqualTo(new Speedup(1, 1, 1, false));
  }

  @Test
  void roundsThatDisagreeAreFlagged() {
    Speedup speedup = Speedup.of(turns(1.0, 1.0, 1.0, 1.0, 1.0), turns(1.0, 3.0, 1.0, 3.0, 3.0));
    assertThat(speedup).hasToString("3 (1 to 3, unsteady)");
  }
}
