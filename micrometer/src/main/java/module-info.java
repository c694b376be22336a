/** Reports calls and worker pools to Micrometer. */
@SuppressWarnings("requires-transitive-automatic") // Micrometer has only automatic modules.
module io.hurray4j.micrometer {
  requires transitive io.hurray4j.workers;
  requires transitive micrometer.core;
  requires transitive micrometer.observation;
  requires micrometer.commons;
  requires static org.jspecify;

  exports io.hurray4j.micrometer;
}
