/** Comparisons with peers, both sides measured in turns in one run. */
@NullMarked
package io.hurray4j.benchmarks;

import org.jspecify.annotations.NullMarked;
