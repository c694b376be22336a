package io.hurray4j.benchmarks.transfer;

/**
 * What one operation between two processes is.
 *
 * @param bytes the size of a tensor
 * @param chunkBytes the size of the pieces, for a peer whose caller has to cut tensors up
 * @param items the connections, leases or threads that one operation has; its time is divided by
 *     them
 */
public record Load(Kind kind, int bytes, int chunkBytes, int items) {
  /** How tensors are sent. The receiver checks the last word of each, unless it reads them all. */
  public enum Kind {
    /** One at a time, each after the answer to the last. */
    ROUND_TRIP,
    /** The same, sent by a thread that is not the event loop and blocks for the answer. */
    BLOCKING,
    /** One at a time, and the receiver reads every byte. */
    READ,
    /** The same, after the sender has allocated the tensor and written every byte. */
    WRITE_AND_READ,
    /** The same, as the first tensor of a connection. */
    COLD,
    /** A call of a Python method, from a thread that blocks for the answer. */
    CALL,
    /** The same from many threads at once. */
    CALLS,
    /** One row for a model from each of many threads at once. */
    ROWS,
    /** A Spark job over many rows. */
    JOB,
    /** Put one in a store, and wait until it is there. */
    PUT,
    /** Fetch one from a store. */
    FETCH,
    /** One at a time on each of many connections. */
    BUSY,
    /** The same, on connections that have no rings. */
    BUSY_ON_SOCKETS,
    /** Without waiting for answers. */
    STREAM,
    /** Open every connection, send one tensor on each, and close them. */
    CONNECTIONS,
    /** The receiver keeps every tensor, and then releases them in shuffled order. */
    LEASES;

    /** Returns whether many tensors are under way at once. */
    public boolean isBatched() {
      return this == STREAM || this == LEASES || this == BUSY || this == CALLS || this == ROWS;
    }

    /** Returns a load of one item, in one piece. */
    public Load of(int bytes) {
      return new Load(this, bytes, bytes, 1);
    }
  }

  /** The inverse of {@link #toString}. */
  public static Load parse(String text) {
    String[] fields = text.split(",", -1);
    return new Load(
        Kind.valueOf(fields[0]),
        Integer.parseInt(fields[1]),
        Integer.parseInt(fields[2]),
        Integer.parseInt(fields[3]));
  }

  public Load inChunksOf(int size) {
    return new Load(kind, bytes, size, items);
  }

  public Load times(int count) {
    return new Load(kind, bytes, chunkBytes, count);
  }

  @Override
  public String toString() {
    return kind + "," + bytes + "," + chunkBytes + "," + items;
  }
}
