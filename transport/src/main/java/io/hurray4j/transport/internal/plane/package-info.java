/** What a data plane does in both directions, and the leases on lent memory. */
@NullMarked
package io.hurray4j.transport.internal.plane;

import org.jspecify.annotations.NullMarked;
