/**
 * Storage for Hurray buffers. Whoever obtains an {@code AutoCloseable} here closes it. A second
 * close does nothing, any other use after it throws {@link IllegalStateException}, and no misuse
 * crashes the JVM.
 */
@NullMarked
package io.hurray4j.runtime;

import org.jspecify.annotations.NullMarked;
