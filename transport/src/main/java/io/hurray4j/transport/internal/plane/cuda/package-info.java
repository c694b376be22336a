/** The data plane that lends and borrows GPU memory. */
@NullMarked
package io.hurray4j.transport.internal.plane.cuda;

import org.jspecify.annotations.NullMarked;
