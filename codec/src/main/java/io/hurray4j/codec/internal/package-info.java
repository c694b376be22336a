/** The decoders that the codec shares with the other modules. Not API. */
@NullMarked
package io.hurray4j.codec.internal;

import org.jspecify.annotations.NullMarked;
