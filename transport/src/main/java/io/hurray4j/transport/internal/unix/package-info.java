/** Unix sockets: their files, their users, and the passing of file descriptors. */
@NullMarked
package io.hurray4j.transport.internal.unix;

import org.jspecify.annotations.NullMarked;
