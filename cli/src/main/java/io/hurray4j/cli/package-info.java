/**
 * The {@code hurray4j} command. Its flags, JSON keys and exit codes are stable; its classes are
 * not.
 */
@NullMarked
package io.hurray4j.cli;

import org.jspecify.annotations.NullMarked;
