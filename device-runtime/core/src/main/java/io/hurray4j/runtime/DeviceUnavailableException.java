package io.hurray4j.runtime;

/** A valid handle asks for a device, a class or an alignment that this machine cannot provide. */
public final class DeviceUnavailableException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** An exception whose message says what is missing and what is available. */
  public DeviceUnavailableException(String message) {
    super(message);
  }
}
