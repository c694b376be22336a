/**
 * Conformance vectors, and a runner for any implementation. It is used through the command line,
 * and has no API.
 */
module io.hurray4j.conformance {
  requires static org.jspecify;
  requires com.fasterxml.jackson.databind;
  requires io.hurray4j.transport;
  requires io.hurray4j.validator;
  requires java.xml;
}
