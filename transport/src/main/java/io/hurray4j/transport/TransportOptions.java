package io.hurray4j.transport;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.Limits;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceRuntime;
import java.time.Duration;

/** How one end of a connection behaves. Immutable; start from {@link #defaults()}. */
public final class TransportOptions {
  private final DeviceRuntime runtime;
  private final long maxConnectionBytes;
  private final Limits limits;
  private final boolean sharedMemory;
  private final boolean privateTags;
  private final Duration handshakeTimeout;

  private TransportOptions(
      DeviceRuntime runtime,
      long maxConnectionBytes,
      Limits limits,
      boolean sharedMemory,
      boolean privateTags,
      Duration handshakeTimeout) {
    if (maxConnectionBytes < 0 || !handshakeTimeout.isPositive()) {
      throw new IllegalArgumentException("a limit must not be negative, nor a timeout 0");
    }
    this.runtime = requireNonNull(runtime);
    this.maxConnectionBytes = maxConnectionBytes;
    this.limits = requireNonNull(limits);
    this.sharedMemory = sharedMemory;
    this.privateTags = privateTags;
    this.handshakeTimeout = handshakeTimeout;
  }

  private static final class Defaults {
    static final TransportOptions INSTANCE =
        on(DeviceRuntime.on(Allocator.host("transport", Allocator.defaultLimit())));
  }

  /** Returns the defaults. All connections that use them share half of the machine's memory. */
  public static TransportOptions defaults() {
    return Defaults.INSTANCE;
  }

  /**
   * Returns the defaults for what {@code runtime} serves. What all connections hold, shared
   * segments too, counts against its host allocator, which should be closed after them.
   */
  public static TransportOptions on(DeviceRuntime runtime) {
    return new TransportOptions(
        runtime, Long.MAX_VALUE, Limits.defaults(), true, false, Duration.ofSeconds(10));
  }

  /** Returns where storage comes from. */
  public DeviceRuntime runtime() {
    return runtime;
  }

  /** Returns the most bytes that one connection may hold: by default, the runtime's whole limit. */
  public long maxConnectionBytes() {
    return Math.min(maxConnectionBytes, runtime.hostAllocator().limitBytes());
  }

  /** Returns the limits on messages, streams, leases and segments. */
  public Limits limits() {
    return limits;
  }

  /** Returns whether shared memory is used where it can be: by default, yes. */
  public boolean sharedMemory() {
    return sharedMemory;
  }

  /** Returns whether private tags were agreed with the peer: by default, no. */
  public boolean privateTags() {
    return privateTags;
  }

  /** Returns how long connecting, and then the hello, may each take: 10 seconds by default. */
  public Duration handshakeTimeout() {
    return handshakeTimeout;
  }

  /** Returns these options with another {@link #maxConnectionBytes()}. */
  public TransportOptions withMaxConnectionBytes(long bytes) {
    return new TransportOptions(
        runtime, bytes, limits, sharedMemory, privateTags, handshakeTimeout);
  }

  /** Returns these options with other {@link #limits()}. */
  public TransportOptions withLimits(Limits limits) {
    return new TransportOptions(
        runtime, maxConnectionBytes, limits, sharedMemory, privateTags, handshakeTimeout);
  }

  /** Returns these options with shared memory allowed, or forbidden. */
  public TransportOptions withSharedMemory(boolean allowed) {
    return new TransportOptions(
        runtime, maxConnectionBytes, limits, allowed, privateTags, handshakeTimeout);
  }

  /** Returns these options with private tags agreed, or not. */
  public TransportOptions withPrivateTags(boolean agreed) {
    return new TransportOptions(
        runtime, maxConnectionBytes, limits, sharedMemory, agreed, handshakeTimeout);
  }

  /** Returns these options with another {@link #handshakeTimeout()}. */
  public TransportOptions withHandshakeTimeout(Duration timeout) {
    return new TransportOptions(
        runtime, maxConnectionBytes, limits, sharedMemory, privateTags, timeout);
  }
}
