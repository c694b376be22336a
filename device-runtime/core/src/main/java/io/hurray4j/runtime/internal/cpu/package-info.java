/** The back end that runs device work on the CPU. Not API. */
@NullMarked
package io.hurray4j.runtime.internal.cpu;

import org.jspecify.annotations.NullMarked;
