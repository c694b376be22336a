/** Host memory, ordinary and shared, and its allocators. Not API. */
@NullMarked
package io.hurray4j.runtime.internal.host;

import org.jspecify.annotations.NullMarked;
