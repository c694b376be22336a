/** Readers for the other forms that Hurray data arrives in. */
module io.hurray4j.formats {
  requires io.hurray4j.codec;
  requires static org.jspecify;

  exports io.hurray4j.formats;
}
