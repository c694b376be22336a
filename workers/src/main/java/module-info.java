/** Runs methods in a pool of worker processes, and batches calls to them. */
module io.hurray4j.workers {
  requires transitive io.hurray4j.transport;
  requires static org.jspecify;

  exports io.hurray4j.workers;
}
