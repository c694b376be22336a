package io.hurray4j.codec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.util.HexFormat;

/** Assertions on coded faults. */
final class Faults {
  private Faults() {}

  static Finding faultOf(Runnable action) {
    FormatException thrown = catchThrowableOfType(FormatException.class, action::run);
    assertThat(thrown).as("a coded fault").isNotNull();
    return thrown.finding();
  }

  static void assertFault(Rule rule, long offset, Runnable action) {
    Finding fault = faultOf(action);
    assertThat(fault.rule()).as(fault.toString()).isEqualTo(rule);
    assertThat(fault.offset()).as(fault.toString()).isEqualTo(offset);
  }

  static byte[] hex(String digits) {
    return HexFormat.of().parseHex(digits.replace(" ", ""));
  }
}
