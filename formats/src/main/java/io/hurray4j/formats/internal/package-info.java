/** Format detection, shared with the command line. Not API. */
@NullMarked
package io.hurray4j.formats.internal;

import org.jspecify.annotations.NullMarked;
