/** Messages, their bytes, and what the hellos agree. */
@NullMarked
package io.hurray4j.transport.internal.wire;

import org.jspecify.annotations.NullMarked;
