/** Works with the application's handlers that follow ours in a pipeline. */
@NullMarked
package io.hurray4j.transport.internal.pipeline;

import org.jspecify.annotations.NullMarked;
