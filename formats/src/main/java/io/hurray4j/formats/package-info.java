/** Reads and writes {@code .npy} and {@code .safetensors} files, and reads hex dumps. */
@NullMarked
package io.hurray4j.formats;

import org.jspecify.annotations.NullMarked;
