/** Reads and writes {@code .npy} and {@code .safetensors} files, and reads hex dumps. */
module io.hurray4j.formats {
  requires transitive io.hurray4j.codec;
  requires com.fasterxml.jackson.core;
  requires static org.jspecify;

  exports io.hurray4j.formats;
}
