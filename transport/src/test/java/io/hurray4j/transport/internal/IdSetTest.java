package io.hurray4j.transport.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.transport.internal.plane.IdSet;
import java.util.HashSet;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class IdSetTest {
  @ParameterizedTest
  @ValueSource(longs = {0, 1 << 20, Long.MAX_VALUE - 100, -150})
  void agreesWithAHashSet(long first) {
    Random random = new Random(first);
    IdSet ids = new IdSet();
    Set<Long> model = new HashSet<>();
    for (int step = 0; step < 20_000; step++) {
      long id = first + random.nextInt(300);
      // Filling and draining in turns leaves words both full and empty.
      if (random.nextInt(100) < (step / 2_500 % 2 == 0 ? 98 : 1)) {
        assertThat(ids.add(id)).as("adding %d", id).isEqualTo(model.add(id));
      } else {
        assertThat(ids.remove(id)).as("removing %d", id).isEqualTo(model.remove(id));
      }
      assertThat(ids.size()).isEqualTo(model.size());
    }
    ids.clear();
    assertThat(LongStream.range(0, 300).filter(i -> ids.remove(first + i))).isEmpty();
  }
}
