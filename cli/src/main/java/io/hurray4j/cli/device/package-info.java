/** The commands devices and selftest. */
@NullMarked
package io.hurray4j.cli.device;

import org.jspecify.annotations.NullMarked;
