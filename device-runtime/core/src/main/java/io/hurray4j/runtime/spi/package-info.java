/**
 * What a device back end implements. The runtime above it checks bounds, counts references, pools,
 * pads for alignment and orders frees, so a back end only translates calls.
 *
 * <p>Every method may be called from any thread, a virtual one too. No argument is out of bounds,
 * empty or used after it was freed, and the runtime closes or frees all that it is given, once. A
 * call that fails throws {@link io.hurray4j.runtime.DeviceException}, or {@link
 * io.hurray4j.runtime.NoRoomException} for want of memory, and leaves nothing behind.
 */
@NullMarked
package io.hurray4j.runtime.spi;

import org.jspecify.annotations.NullMarked;
