/** What every part of one connection shares: its output, its thread and its budgets. */
@NullMarked
package io.hurray4j.transport.internal.connection;

import org.jspecify.annotations.NullMarked;
