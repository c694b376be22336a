/** Turns Hurray handles into real storage. Needs {@code --enable-native-access}. */
@SuppressWarnings("module") // The transport is compiled after this module.
module io.hurray4j.runtime {
  requires transitive io.hurray4j.codec;
  requires jdk.management;
  requires static org.jspecify;

  exports io.hurray4j.runtime;
  exports io.hurray4j.runtime.spi;
  exports io.hurray4j.runtime.interop to
      io.hurray4j.transport;
  exports io.hurray4j.runtime.internal.linux to
      io.hurray4j.transport,
      io.hurray4j.runtime.cuda,
      io.hurray4j.runtime.opencl;

  uses io.hurray4j.runtime.spi.Backend;
}
