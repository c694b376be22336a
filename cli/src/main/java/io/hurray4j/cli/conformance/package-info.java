/** The commands conformance and testee. */
@NullMarked
package io.hurray4j.cli.conformance;

import org.jspecify.annotations.NullMarked;
