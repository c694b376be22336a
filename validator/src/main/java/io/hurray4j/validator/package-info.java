/** Reports every rule that an input breaks, given how it travels and what was agreed. */
@NullMarked
package io.hurray4j.validator;

import org.jspecify.annotations.NullMarked;
