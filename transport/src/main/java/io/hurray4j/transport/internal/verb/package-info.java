/**
 * The table of a connection's open streams, and a class for each verb that says what its messages
 * mean.
 */
@NullMarked
package io.hurray4j.transport.internal.verb;

import org.jspecify.annotations.NullMarked;
