/** What the planes that lend segments have in common: passing their file descriptors. */
@NullMarked
package io.hurray4j.transport.internal.plane.segment;

import org.jspecify.annotations.NullMarked;
