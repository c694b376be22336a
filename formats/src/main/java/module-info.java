/** Readers for the other forms that Hurray data arrives in. */
module io.hurray4j.formats {
  requires io.hurray4j.codec;

  exports io.hurray4j.formats;
}
