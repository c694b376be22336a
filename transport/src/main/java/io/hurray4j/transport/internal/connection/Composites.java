package io.hurray4j.transport.internal.connection;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.container.CompositeRules;
import io.hurray4j.runtime.Tensor;
import java.util.ArrayList;
import java.util.List;

/** Validates composite tensors and sums their buffer sizes. */
public final class Composites {
  private Composites() {}

  /** Checks that {@code parts} are one tensor, or one head with all its members and no more. */
  public static void requireWhole(List<Tensor> parts) {
    if (parts.isEmpty()) {
      throw new IllegalArgumentException("there is no tensor");
    }
    if (parts.size() == 1 && !isHead(parts.getFirst().descriptor())) {
      return;
    }
    CompositeRules rules = new CompositeRules(Limits.defaults(), FindingSink.THROWING);
    for (int i = 0; i < parts.size(); i++) {
      if (i > 0 && !rules.isOpen()) {
        throw new FormatException(
            new Finding(Rule.MEMBER_COUNT_INVALID, 0, "part " + i + " is a member of no head"));
      }
      rules.add(parts.get(i).descriptor(), 0);
    }
    rules.end(0);
  }

  /** Returns a share of each part, or leaves nothing open. */
  public static List<Tensor> share(List<Tensor> parts) {
    List<Tensor> shares = new ArrayList<>(parts.size());
    try {
      parts.forEach(part -> shares.add(part.share()));
      return shares;
    } catch (RuntimeException | Error failure) {
      shares.forEach(Tensor::close);
      throw failure;
    }
  }

  public static boolean isHead(TensorDescriptor descriptor) {
    return descriptor.layout() instanceof Layout.Composite;
  }

  /** Returns the size of all the buffers, or -1 if that passes 2^63 - 1. */
  public static long payloadBytes(TensorDescriptor descriptor) {
    long sum = 0;
    for (BufferHandle handle : descriptor.buffers()) {
      sum += handle.byteSize();
      if ((sum | handle.byteSize()) < 0) {
        return -1;
      }
    }
    return sum;
  }
}
