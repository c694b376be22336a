/** The data plane that lends and borrows host memory. */
@NullMarked
package io.hurray4j.transport.internal.plane.shm;

import org.jspecify.annotations.NullMarked;
