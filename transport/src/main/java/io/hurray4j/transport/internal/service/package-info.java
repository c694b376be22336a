/** Passes what a server receives to the application's methods, consumers and store. */
@NullMarked
package io.hurray4j.transport.internal.service;

import org.jspecify.annotations.NullMarked;
