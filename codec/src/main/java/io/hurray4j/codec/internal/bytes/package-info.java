/** Reads and writes bytes and files, and reports faults in them. Not API. */
@NullMarked
package io.hurray4j.codec.internal.bytes;

import org.jspecify.annotations.NullMarked;
