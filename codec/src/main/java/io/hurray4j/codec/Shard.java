package io.hurray4j.codec;

import java.util.List;

/** Where a tensor lies within a larger one: its first index, unsigned, along each dimension. */
public record Shard(Shape parentShape, List<Long> offset) {
  public Shard {
    offset = List.copyOf(offset);
  }
}
