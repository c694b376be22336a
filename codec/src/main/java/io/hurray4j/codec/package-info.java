/**
 * Immutable Hurray values and their wire forms. A value that exists is valid: bytes or arguments
 * that break a rule raise a {@link io.hurray4j.codec.FormatException} instead.
 *
 * <p>Sizes are unsigned 64-bit numbers held in a {@code long}. Methods that take a {@code
 * ByteBuffer} use absolute indexes up to its limit, and neither heed nor change its position or
 * byte order; those of {@link io.hurray4j.codec.ByteSource} work from the position.
 */
@NullMarked
package io.hurray4j.codec;

import org.jspecify.annotations.NullMarked;
