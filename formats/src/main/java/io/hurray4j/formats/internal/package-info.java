/** What the command line shares with the readers. Not API. */
@NullMarked
package io.hurray4j.formats.internal;

import org.jspecify.annotations.NullMarked;
