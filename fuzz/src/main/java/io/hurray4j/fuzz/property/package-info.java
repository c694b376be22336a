/** How a target says that an input has broken one of its properties. */
@NullMarked
package io.hurray4j.fuzz.property;

import org.jspecify.annotations.NullMarked;
