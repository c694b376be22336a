/** Applies a method of a worker, such as a PyTorch model, to the columns of a Spark Dataset. */
@NullMarked
package io.hurray4j.spark;

import org.jspecify.annotations.NullMarked;
