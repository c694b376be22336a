/** Starts a second JVM for this project's own programs and tests. It is not API. */
@NullMarked
package io.hurray4j.childjvm;

import org.jspecify.annotations.NullMarked;
