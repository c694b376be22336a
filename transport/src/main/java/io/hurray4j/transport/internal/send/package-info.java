/** Queues, schedules and sends tensors. It knows no verb and no particular plane. */
@NullMarked
package io.hurray4j.transport.internal.send;

import org.jspecify.annotations.NullMarked;
