/** The handshake and the dispatch of messages. It alone names particular planes. */
@NullMarked
package io.hurray4j.transport.internal.session;

import org.jspecify.annotations.NullMarked;
