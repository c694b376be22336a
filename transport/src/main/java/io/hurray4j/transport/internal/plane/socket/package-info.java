/** The data plane that copies bytes through the socket, in data frames. */
@NullMarked
package io.hurray4j.transport.internal.plane.socket;

import org.jspecify.annotations.NullMarked;
