/** Reference counts, memory limits and leak reports. Not API. */
@NullMarked
package io.hurray4j.runtime.internal.ownership;

import org.jspecify.annotations.NullMarked;
