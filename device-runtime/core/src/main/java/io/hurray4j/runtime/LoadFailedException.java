package io.hurray4j.runtime;

import java.io.IOException;
import java.io.UncheckedIOException;

/** Lazy storage could not be loaded. It is still lazy, and a later access tries again. */
public final class LoadFailedException extends UncheckedIOException {
  private static final long serialVersionUID = 1;

  /** An exception for the storage that {@code source} describes. */
  public LoadFailedException(String source, IOException cause) {
    super("could not load " + source + ": " + cause, cause);
  }
}
