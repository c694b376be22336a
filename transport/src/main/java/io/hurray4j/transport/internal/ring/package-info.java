/** Rings in shared memory, which carry a connection's small messages while their reader polls. */
@NullMarked
package io.hurray4j.transport.internal.ring;

import org.jspecify.annotations.NullMarked;
