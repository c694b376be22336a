/** Readers for the other forms that Hurray data arrives in. */
@NullMarked
package io.hurray4j.formats;

import org.jspecify.annotations.NullMarked;
