package io.hurray4j.transport.internal.store;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Buffer;
import io.hurray4j.runtime.Bytes;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.runtime.View;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Rebuilds tensors over new memory, in two steps: the memory is chosen under the store's lock, and
 * the bytes are copied outside it.
 */
final class CopyBatch {
  private record Copy(Bytes source, Bytes target) {}

  private final List<Copy> copies = new ArrayList<>();

  /**
   * Returns parts that equal {@code parts} once {@link #run} has returned. The caller closes them,
   * and keeps {@code parts} open until then.
   *
   * @param targets gives memory to copy a host buffer into, or null to share that buffer
   */
  List<Tensor> rebuild(List<Tensor> parts, Function<Bytes, @Nullable Bytes> targets) {
    List<Tensor> rebuilt = new ArrayList<>(parts.size());
    List<Buffer> buffers = new ArrayList<>();
    try {
      for (Tensor part : parts) {
        List<Bytes> onHost = StoredTensor.hostBuffers(List.of(part));
        for (Buffer buffer : part.buffers()) {
          Bytes target =
              buffer instanceof Bytes bytes && onHost.contains(bytes) ? targets.apply(bytes) : null;
          buffers.add(target != null ? target : buffer.share());
          if (target != null) {
            copies.add(new Copy((Bytes) buffer, target));
          }
        }
        rebuilt.add(Tensor.wrap(withTrueAlignments(part.descriptor(), buffers), buffers));
        buffers.clear();
      }
      return List.copyOf(rebuilt);
    } catch (RuntimeException | Error failure) {
      buffers.forEach(Buffer::close);
      rebuilt.forEach(Tensor::close);
      throw failure;
    }
  }

  // What came through shared memory declares a page's alignment, which an ordinary copy lacks.
  static TensorDescriptor withTrueAlignments(TensorDescriptor descriptor, List<Buffer> buffers) {
    Iterator<Buffer> real = buffers.iterator();
    TensorDescriptor adjusted =
        descriptor.withBuffers(
            declared -> {
              long alignment = real.next().handle().alignment();
              return declared.byteSize() > 0 && declared.alignment() > alignment
                  ? declared.withAlignment(alignment)
                  : declared;
            });
    return adjusted.equals(descriptor) ? descriptor : adjusted;
  }

  void run() {
    for (Copy copy : copies) {
      try (View from = copy.source.read();
          View to = copy.target.write(JAVA_BYTE, AccessPolicy.ZERO_COPY)) {
        to.segment().copyFrom(from.segment());
      }
    }
  }
}
