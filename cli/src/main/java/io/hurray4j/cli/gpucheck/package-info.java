/** {@code gpu-check}: tries GPU sharing on real hardware, one step in each process. */
@NullMarked
package io.hurray4j.cli.gpucheck;

import org.jspecify.annotations.NullMarked;
