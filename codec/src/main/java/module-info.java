/** Encodes and decodes the Hurray tensor format. */
@SuppressWarnings("module") // The modules named below are compiled after this one.
module io.hurray4j.codec {
  requires static org.jspecify;

  exports io.hurray4j.codec;
  exports io.hurray4j.codec.internal.bytes to
      io.hurray4j.validator,
      io.hurray4j.formats,
      io.hurray4j.runtime,
      io.hurray4j.transport,
      io.hurray4j.workers;
  exports io.hurray4j.codec.internal.handle to
      io.hurray4j.validator,
      io.hurray4j.formats,
      io.hurray4j.runtime,
      io.hurray4j.transport;
  exports io.hurray4j.codec.internal.descriptor to
      io.hurray4j.validator,
      io.hurray4j.formats,
      io.hurray4j.runtime,
      io.hurray4j.transport;
  exports io.hurray4j.codec.internal.container to
      io.hurray4j.validator,
      io.hurray4j.formats,
      io.hurray4j.runtime,
      io.hurray4j.transport;
}
