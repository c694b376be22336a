/** The operations on a driver's queue: where they read and write, and what they hold. */
@NullMarked
package io.hurray4j.runtime.internal.queue;

import org.jspecify.annotations.NullMarked;
