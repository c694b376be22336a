/** Output, errors and exit codes. */
@NullMarked
package io.hurray4j.cli.console;

import org.jspecify.annotations.NullMarked;
