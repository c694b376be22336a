/** Reads and writes streams and files of tensors, and checks composites. Not API. */
@NullMarked
package io.hurray4j.codec.internal.container;

import org.jspecify.annotations.NullMarked;
