/**
 * What needs a peer's library. It is compiled only with {@code -Dpeers}, so other code names it in
 * strings.
 */
@NullMarked
package io.hurray4j.benchmarks.peers;

import org.jspecify.annotations.NullMarked;
