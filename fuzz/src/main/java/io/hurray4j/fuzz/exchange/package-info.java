/**
 * The {@code exchange} target: our client and our server talk over real Unix sockets, while the
 * input chooses their options, what their applications do, and which messages are damaged.
 */
@NullMarked
package io.hurray4j.fuzz.exchange;

import org.jspecify.annotations.NullMarked;
