/** The commands decode, encode, validate and inspect. */
@NullMarked
package io.hurray4j.cli.check;

import org.jspecify.annotations.NullMarked;
