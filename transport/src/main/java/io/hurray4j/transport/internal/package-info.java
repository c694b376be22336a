/** The messages, the session that acts on them without doing I/O, and the side channel. Not API. */
@NullMarked
package io.hurray4j.transport.internal;

import org.jspecify.annotations.NullMarked;
