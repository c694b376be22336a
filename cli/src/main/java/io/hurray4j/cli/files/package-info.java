/** Opens, identifies and describes inputs, and writes outputs. */
@NullMarked
package io.hurray4j.cli.files;

import org.jspecify.annotations.NullMarked;
