/**
 * Passes tensors between processes in the specification's framing: through shared memory where both
 * ends can, and otherwise through the socket. {@link io.hurray4j.transport.HurrayHandler} goes in a
 * Netty pipeline of your own; {@link io.hurray4j.transport.TensorClient} and {@link
 * io.hurray4j.transport.TensorServer} bring theirs.
 */
@NullMarked
package io.hurray4j.transport;

import org.jspecify.annotations.NullMarked;
