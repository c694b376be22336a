/** Counters and flight recorder events. */
@NullMarked
package io.hurray4j.transport.internal.metrics;

import org.jspecify.annotations.NullMarked;
