package io.hurray4j.fuzz.property;

/** A target's input broke one of its properties. */
public final class BrokenProperty extends AssertionError {
  private static final long serialVersionUID = 1;

  private final String property;

  public BrokenProperty(String property, String evidence) {
    super("it is not true that " + property + ": " + evidence);
    this.property = property;
  }

  /** Returns the property, which is the same for every input that breaks it. */
  public String property() {
    return property;
  }
}
