/** Checks, assembles and delivers tensors. It knows no verb and no particular plane. */
@NullMarked
package io.hurray4j.transport.internal.receive;

import org.jspecify.annotations.NullMarked;
