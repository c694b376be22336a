package io.hurray4j.runtime.internal.linux;

import java.io.IOException;

/** A C library call failed. The message names the call and the error. */
public final class SystemCallException extends IOException {
  private static final long serialVersionUID = 1;
  private static final int EAGAIN = 11;
  private static final int ENOMEM = 12;
  private static final int EINVAL = 22;
  private static final int ENOSYS = 38;
  private static final int ECONNREFUSED = 111;

  private final int errno;

  SystemCallException(String call, int errno, String description) {
    super(call + ": " + description);
    this.errno = errno;
  }

  static SystemCallException noMemory(String call, String description) {
    return new SystemCallException(call, ENOMEM, description);
  }

  /** Returns whether a non-blocking call found nothing to do. */
  boolean wouldBlock() {
    return errno == EAGAIN;
  }

  /** Returns whether a connection was refused because nothing listens. */
  public boolean isRefused() {
    return errno == ECONNREFUSED;
  }

  /** Returns whether the kernel does not know the call or one of its flags. */
  public boolean isUnsupported() {
    return errno == EINVAL || errno == ENOSYS;
  }
}
