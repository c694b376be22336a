/** Encodes, decodes and checks tensor descriptors and their sections. Not API. */
@NullMarked
package io.hurray4j.codec.internal.descriptor;

import org.jspecify.annotations.NullMarked;
