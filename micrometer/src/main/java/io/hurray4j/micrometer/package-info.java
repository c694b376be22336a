/** Reports calls and worker pools to Micrometer, for metrics and traces. */
@NullMarked
package io.hurray4j.micrometer;

import org.jspecify.annotations.NullMarked;
