/** Runs a session on a Netty channel. */
@NullMarked
package io.hurray4j.transport.internal.netty;

import org.jspecify.annotations.NullMarked;
