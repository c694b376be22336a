/** Reference-counted storage and its allocators, shared with the transport. Not API. */
@NullMarked
package io.hurray4j.runtime.internal;

import org.jspecify.annotations.NullMarked;
