package io.hurray4j.runtime.internal.linux;

import java.io.IOException;

/** A C library call failed. The message names the call and the error. */
public final class SystemCallException extends IOException {
  private static final long serialVersionUID = 1;
  private static final int EAGAIN = 11;
  private static final int ENOMEM = 12;
  private static final int ENFILE = 23;
  private static final int EMFILE = 24;
  private static final int ECONNRESET = 104;
  private static final int ETOOMANYREFS = 109;
  private static final int ECONNREFUSED = 111;

  private final int errno;

  SystemCallException(String call, int errno, String description) {
    super(call + ": " + description);
    this.errno = errno;
  }

  static SystemCallException noMemory(String call, String description) {
    return new SystemCallException(call, ENOMEM, description);
  }

  /**
   * Returns whether a non-blocking call has to be tried again later. That includes sending a file
   * descriptor while this user has as many in flight as {@code ulimit -n} allows.
   */
  static boolean wouldBlock(int errno) {
    return errno == EAGAIN || errno == ETOOMANYREFS;
  }

  /** Returns whether a connection was refused because nothing listens. */
  public boolean isRefused() {
    return errno == ECONNREFUSED;
  }

  /** Returns whether the peer closed a socket on which it had not read everything. */
  public boolean isReset() {
    return errno == ECONNRESET;
  }

  /** Returns whether memory or file descriptors ran out, which may pass. */
  public boolean isShortage() {
    return errno == ENOMEM || errno == ENFILE || errno == EMFILE;
  }
}
