package io.hurray4j.benchmarks.transfer;

/**
 * The listening and the connecting end of one way to move bytes. Each of two processes makes an
 * instance, and runs one of the ends until it exits.
 */
public interface Ends {
  String LOOPBACK = "127.0.0.1";

  /**
   * A way whose listening end is in Python. If it starts that end itself, its address is a list of
   * CPUs for it.
   */
  interface Connecting extends Ends {
    @Override
    default String listen() {
      throw new UnsupportedOperationException("the listening end is a Python script");
    }
  }

  /** The end that is timed. */
  @FunctionalInterface
  interface Driver {
    /**
     * Does {@code count} operations to their end, and returns the nanoseconds they took. Throws if
     * a check fails.
     */
    long time(Load load, int count) throws Exception;
  }

  /** Starts the answering end, and returns its address. */
  String listen() throws Exception;

  Driver connect(String address) throws Exception;

  /** Returns a name for a Unix socket that leaves no file behind. */
  static String abstractSocket() {
    return "@hurray4j-benchmark-" + ProcessHandle.current().pid();
  }
}
