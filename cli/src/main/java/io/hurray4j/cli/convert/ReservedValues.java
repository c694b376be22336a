package io.hurray4j.cli.convert;

import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.TensorFile;
import io.hurray4j.validator.Transport;
import io.hurray4j.validator.Validator;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Finds elements that other formats allow and Hurray forbids. */
final class ReservedValues {
  private ReservedValues() {}

  /** Returns what the deep check says of a tensor's elements, if it refuses one. */
  static Optional<Finding> in(TensorFile.Item tensor) throws IOException {
    if (!tensor.descriptor().elementType().equals(ElementType.Named.FLOAT8_E8M0)) {
      return Optional.empty(); // Every other type gives each bit pattern a meaning.
    }
    List<ByteSource> parts = new ArrayList<>(tensor.buffers());
    parts.addFirst(ByteSource.wrap(tensor.descriptor().encode()));
    List<Finding> findings = new ArrayList<>();
    Validator.on(Transport.IN_PROCESS)
        .withDeepCheck(true)
        .validateStream(new Joined(parts), findings::add);
    return findings.stream().filter(found -> found.rule() == Rule.ELEMENT_RESERVED).findFirst();
  }

  /** One source after another. */
  private record Joined(List<ByteSource> parts) implements ByteSource {
    @Override
    public long size() {
      return parts.stream().mapToLong(ByteSource::size).sum();
    }

    @Override
    public void read(long position, ByteBuffer target) throws IOException {
      long at = position;
      for (ByteSource part : parts) {
        int length = Math.clamp(part.size() - at, 0, target.remaining());
        if (length > 0) {
          part.read(at, target.slice(target.position(), length));
          target.position(target.position() + length);
        }
        at = Math.max(0, at - part.size());
      }
    }
  }
}
