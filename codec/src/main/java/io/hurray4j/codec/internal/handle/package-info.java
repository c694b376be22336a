/** Encodes and checks buffer handles and buffer tables. Not API. */
@NullMarked
package io.hurray4j.codec.internal.handle;

import org.jspecify.annotations.NullMarked;
