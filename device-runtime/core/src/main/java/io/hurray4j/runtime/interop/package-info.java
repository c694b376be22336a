/**
 * What a transport needs of storage: a buffer's address from any thread, the shared segment that it
 * lies in, memory that a peer lends, and budgets. Exported to the transport alone. Not API.
 */
@NullMarked
package io.hurray4j.runtime.interop;

import org.jspecify.annotations.NullMarked;
