package io.hurray4j.codec.internal.handle;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PerfectIntSetTest {
  @Test
  void holdsExactlyTheValuesThatItWasGiven() {
    Set<Integer> members = new HashSet<>(new Random(1).ints(1000, 1, 1 << 16).boxed().toList());
    PerfectIntSet set = PerfectIntSet.of(members.stream().mapToInt(Integer::intValue).toArray());

    assertThat(
            IntStream.range(-1 << 16, 1 << 17)
                .filter(set::contains)
                .boxed()
                .collect(Collectors.toSet()))
        .isEqualTo(members);
  }
}
