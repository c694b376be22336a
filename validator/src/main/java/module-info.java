/** Reports every rule that Hurray data breaks. */
module io.hurray4j.validator {
  requires static org.jspecify;
  requires transitive io.hurray4j.codec;

  exports io.hurray4j.validator;
}
