package io.hurray4j.codec.internal.bytes;

import io.hurray4j.codec.Finding;

/** Forwards findings to another sink with their offsets shifted, and counts the errors. */
public final class CountingSink implements FindingSink {
  private final FindingSink next;
  private final long shift;
  private int errors;

  public CountingSink(FindingSink next) {
    this(next, 0);
  }

  /** A sink for a part that starts {@code shift} bytes into the input of {@code next}. */
  public CountingSink(FindingSink next, long shift) {
    this.next = next;
    this.shift = shift;
  }

  public int errors() {
    return errors;
  }

  @Override
  public void report(Finding finding) {
    if (finding.isError() && errors < Integer.MAX_VALUE) {
      errors++;
    }
    next.report(shift == 0 ? finding : finding.shiftedBy(shift));
  }

  @Override
  public void onHandle(long byteSize, long fields, long offset) {
    next.onHandle(byteSize, fields, offset + shift);
  }

  @Override
  public void onPrivateTag(String what, long offset) {
    next.onPrivateTag(what, offset + shift);
  }
}
