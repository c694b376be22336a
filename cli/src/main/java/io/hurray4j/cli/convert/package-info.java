/** The convert command, and the writing of tensors in each file format. */
@NullMarked
package io.hurray4j.cli.convert;

import org.jspecify.annotations.NullMarked;
