package io.hurray4j.codec.internal.container;

import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.descriptor.DecodedDescriptor;
import java.io.IOException;

/** A sink that also receives the positions of buffers and padding, for the deep check. */
@FunctionalInterface
public interface ContentSink extends FindingSink {
  /** Stops at the first error, and ignores warnings and contents. */
  ContentSink STRICT = FindingSink.THROWING::report;

  /** Called for each valid tensor of a stream or file, with where each of its buffers starts. */
  default void onTensor(DecodedDescriptor descriptor, long[] bufferOffsets) throws IOException {}

  /** Called for each range of a file that lies between its regions. */
  default void onPadding(long start, long end) throws IOException {}
}
