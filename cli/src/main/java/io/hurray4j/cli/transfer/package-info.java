/** The commands that move tensors between processes. */
@NullMarked
package io.hurray4j.cli.transfer;

import org.jspecify.annotations.NullMarked;
