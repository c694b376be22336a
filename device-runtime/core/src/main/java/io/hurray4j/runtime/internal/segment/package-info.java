/** Device memory that other processes can map: segments, and the ranges that buffers take. */
@NullMarked
package io.hurray4j.runtime.internal.segment;

import org.jspecify.annotations.NullMarked;
