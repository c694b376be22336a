package io.hurray4j.conformance;

/** How much of an answer is compared. */
public enum Strictness {
  /** What the specification fixes: accepting or refusing, fields, bytes and messages. */
  SPECIFICATION,
  /** Also our rule codes and warnings. */
  CODES
}
