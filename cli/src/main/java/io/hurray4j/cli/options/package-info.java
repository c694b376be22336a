/** Options that several commands share. */
@NullMarked
package io.hurray4j.cli.options;

import org.jspecify.annotations.NullMarked;
