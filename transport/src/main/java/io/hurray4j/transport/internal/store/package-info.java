/** Keeps tensors by key, in memory of its own, and answers the operations on them. */
@NullMarked
package io.hurray4j.transport.internal.store;

import org.jspecify.annotations.NullMarked;
