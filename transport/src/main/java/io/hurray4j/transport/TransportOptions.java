package io.hurray4j.transport;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.Limits;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceRuntime;
import io.hurray4j.transport.internal.unix.UnixUser;
import io.netty.channel.EventLoopGroup;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How one end of a connection behaves. Immutable; start from {@link #defaults()}. */
public final class TransportOptions {
  /** Changed only before the options that hold it are made. */
  private static final class Settings {
    long maxConnectionBytes = Long.MAX_VALUE;
    long maxSendQueueBytes = 1L << 30;
    Limits limits = Limits.defaults();
    AccessPolicy policy = AccessPolicy.ALLOW_COPY;
    boolean sharedMemory = true;
    boolean interleaving = true;
    boolean privateTags;
    boolean insecure;
    boolean deviceCopies;
    TlsOptions tls = TlsOptions.defaults();
    Duration handshakeTimeout = Duration.ofSeconds(10);
    Duration stallTimeout = Duration.ofMinutes(1);
    Duration closeTimeout = Duration.ofSeconds(30);
    Set<Long> trustedUserIds = Set.of();
    boolean reconnecting;
    @Nullable Boolean polling;
    @Nullable EventLoopGroup eventLoops;
    @Nullable Allocator sharedPool;
    @Nullable ConnectionObserver observer;
    @Nullable CallObserver callObserver;

    Settings copy() {
      Settings copy = new Settings();
      copy.maxConnectionBytes = maxConnectionBytes;
      copy.maxSendQueueBytes = maxSendQueueBytes;
      copy.limits = limits;
      copy.policy = policy;
      copy.sharedMemory = sharedMemory;
      copy.interleaving = interleaving;
      copy.privateTags = privateTags;
      copy.insecure = insecure;
      copy.deviceCopies = deviceCopies;
      copy.tls = tls;
      copy.handshakeTimeout = handshakeTimeout;
      copy.stallTimeout = stallTimeout;
      copy.closeTimeout = closeTimeout;
      copy.trustedUserIds = trustedUserIds;
      copy.reconnecting = reconnecting;
      copy.polling = polling;
      copy.eventLoops = eventLoops;
      copy.sharedPool = sharedPool;
      copy.observer = observer;
      copy.callObserver = callObserver;
      return copy;
    }
  }

  private static final class Defaults {
    static final TransportOptions INSTANCE =
        on(DeviceRuntime.on(Allocator.host("transport", Allocator.defaultLimitBytes())));
  }

  private final DeviceRuntime runtime;
  private final Settings settings;

  private TransportOptions(DeviceRuntime runtime, Settings settings) {
    this.runtime = requireNonNull(runtime);
    this.settings = settings;
  }

  /** Returns the defaults. All connections that use them share half of the machine's memory. */
  public static TransportOptions defaults() {
    NettyVersion.require();
    return Defaults.INSTANCE;
  }

  /**
   * Returns the defaults for what {@code runtime} serves. What all connections hold, shared
   * segments too, counts against its host allocator, which should be closed after them.
   */
  public static TransportOptions on(DeviceRuntime runtime) {
    NettyVersion.require();
    return new TransportOptions(runtime, new Settings());
  }

  /** Returns where storage comes from. */
  public DeviceRuntime runtime() {
    return runtime;
  }

  /** Returns the most bytes that one connection may hold: by default, the runtime's whole limit. */
  public long maxConnectionBytes() {
    return Math.min(settings.maxConnectionBytes, runtime.hostAllocator().limitBytes());
  }

  /**
   * Returns the unanswered bytes at which a client takes no more transfers: 1 GiB by default. Each
   * transfer counts as 16 KiB or more, and one of any size is taken while there is room.
   */
  public long maxSendQueueBytes() {
    return settings.maxSendQueueBytes;
  }

  /** Returns the limits on messages, streams, leases and segments. */
  public Limits limits() {
    return settings.limits;
  }

  /** Returns whether this end sends and accepts tensors that must be copied: by default, yes. */
  public AccessPolicy policy() {
    return settings.policy;
  }

  /** Returns whether memory is shared, on the host or a GPU, where it can be: by default, yes. */
  public boolean sharedMemory() {
    return settings.sharedMemory;
  }

  /**
   * Returns whether transfers with different keys may overtake each other, so that a large tensor
   * does not hold up a small one: by default, yes. Those with one key always keep their order.
   */
  public boolean interleaving() {
    return settings.interleaving;
  }

  /**
   * Returns whether a tensor that comes by CUDA IPC is copied on the device before it is delivered,
   * so that it is private and writable, and the sender's memory is released at once: by default,
   * no. It is asked for, so no policy forbids it.
   */
  public boolean deviceCopies() {
    return settings.deviceCopies;
  }

  /** Returns whether private tags were agreed with the peer: by default, no. */
  public boolean privateTags() {
    return settings.privateTags;
  }

  /** Returns whether a server may listen without TLS beyond loopback: by default, no. */
  public boolean insecure() {
    return settings.insecure;
  }

  /** Returns the certificates for {@code tls://} addresses. */
  public TlsOptions tls() {
    return settings.tls;
  }

  /** Returns how long connecting, and then the hello, may each take: 10 seconds by default. */
  public Duration handshakeTimeout() {
    return settings.handshakeTimeout;
  }

  /**
   * Returns how long the peer may stop inside a message or a tensor, leave what we send unread, or
   * owe an answer and ignore pings, before the connection is closed: one minute by default. An idle
   * connection stays open.
   */
  public Duration stallTimeout() {
    return settings.stallTimeout;
  }

  /** Returns how long closing waits for transfers and calls to finish: 30 seconds by default. */
  public Duration closeTimeout() {
    return settings.closeTimeout;
  }

  /** Returns the ids of the users given to {@link #withTrustedUsers}: by default, none. */
  public Set<Long> trustedUserIds() {
    return settings.trustedUserIds;
  }

  /**
   * Returns whether a {@link TensorClient} whose connection has ended makes a new one for its next
   * transfer: by default, no. Transfers that were under way fail, and are never repeated.
   */
  public boolean reconnecting() {
    return settings.reconnecting;
  }

  /** Returns the event loops for clients and servers to share. By default each has its own. */
  public Optional<EventLoopGroup> eventLoops() {
    return Optional.ofNullable(settings.eventLoops);
  }

  /**
   * Returns the {@link Allocator#sharedPool} whose buffers cross with no copy, as the connection's
   * own do. The peer can read all of it. By default there is none.
   */
  public Optional<Allocator> sharedPool() {
    return Optional.ofNullable(settings.sharedPool);
  }

  /**
   * Returns whether an event loop busy-polls for up to 400 µs after a local peer's message, which
   * saves a wake-up and costs CPU time. By default this is empty: the loops that a client or a
   * server makes for itself poll, and the application's do not. Shared memory works either way.
   */
  public Optional<Boolean> polling() {
    return Optional.ofNullable(settings.polling);
  }

  /** Returns who is told of transfers, refusals and broken connections: by default, nobody. */
  public Optional<ConnectionObserver> observer() {
    return Optional.ofNullable(settings.observer);
  }

  /**
   * Returns who sees the calls that a client makes: by default, nobody. A service has {@linkplain
   * TensorService.Builder#callObserver its own}.
   */
  public Optional<CallObserver> callObserver() {
    return Optional.ofNullable(settings.callObserver);
  }

  /** Returns these options with another {@link #maxConnectionBytes()}. */
  public TransportOptions withMaxConnectionBytes(long bytes) {
    return with(next -> next.maxConnectionBytes = atLeast(0, bytes));
  }

  /** Returns these options with another {@link #maxSendQueueBytes()}. */
  public TransportOptions withMaxSendQueueBytes(long bytes) {
    return with(next -> next.maxSendQueueBytes = atLeast(1, bytes));
  }

  /** Returns these options with other {@link #limits()}. */
  public TransportOptions withLimits(Limits limits) {
    return with(next -> next.limits = requireNonNull(limits));
  }

  /** Returns these options with another {@link #policy()}. */
  public TransportOptions withPolicy(AccessPolicy policy) {
    return with(next -> next.policy = requireNonNull(policy));
  }

  /** Returns these options with shared memory allowed, or forbidden. */
  public TransportOptions withSharedMemory(boolean allowed) {
    return with(next -> next.sharedMemory = allowed);
  }

  /**
   * Returns these options with {@link #interleaving()} allowed, or with every transfer in order.
   */
  public TransportOptions withInterleaving(boolean allowed) {
    return with(next -> next.interleaving = allowed);
  }

  /** Returns these options with {@link #deviceCopies()} made, or not. */
  public TransportOptions withDeviceCopies(boolean made) {
    return with(next -> next.deviceCopies = made);
  }

  /** Returns these options with private tags agreed, or not. */
  public TransportOptions withPrivateTags(boolean agreed) {
    return with(next -> next.privateTags = agreed);
  }

  /** Returns these options with {@link #insecure()} listening allowed, or not. */
  public TransportOptions withInsecure(boolean allowed) {
    return with(next -> next.insecure = allowed);
  }

  /** Returns these options with other {@link #tls()} certificates. */
  public TransportOptions withTls(TlsOptions tls) {
    return with(next -> next.tls = requireNonNull(tls));
  }

  /** Returns these options with another {@link #handshakeTimeout()}. */
  public TransportOptions withHandshakeTimeout(Duration timeout) {
    return with(next -> next.handshakeTimeout = positive(timeout));
  }

  /** Returns these options with another {@link #stallTimeout()}. */
  public TransportOptions withStallTimeout(Duration timeout) {
    return with(next -> next.stallTimeout = positive(timeout));
  }

  /** Returns these options with another {@link #closeTimeout()}. */
  public TransportOptions withCloseTimeout(Duration timeout) {
    return with(next -> next.closeTimeout = positive(timeout));
  }

  /**
   * Returns these options with other users trusted on a Unix socket, each a name or an id. A server
   * admits them beside its own user. A client connects to their servers beside its own user's and
   * root's.
   *
   * @throws IllegalArgumentException if there is no user with one of the names
   */
  public TransportOptions withTrustedUsers(String... users) {
    Set<Long> ids =
        Stream.of(users)
            .map(user -> UnixUser.named(user).id())
            .collect(Collectors.toUnmodifiableSet());
    return with(next -> next.trustedUserIds = ids);
  }

  /** Returns these options with {@link #reconnecting()} on, or off. */
  public TransportOptions withReconnecting(boolean reconnects) {
    return with(next -> next.reconnecting = reconnects);
  }

  /**
   * Returns these options with shared {@link #eventLoops()}, on epoll or NIO. The caller shuts them
   * down, after closing the clients and servers.
   */
  public TransportOptions withEventLoops(EventLoopGroup loops) {
    return with(next -> next.eventLoops = requireNonNull(loops));
  }

  /** Returns these options with a {@link #sharedPool()}. */
  public TransportOptions withSharedPool(Allocator pool) {
    return with(next -> next.sharedPool = requireNonNull(pool));
  }

  /** Returns these options with {@link #polling()} on, or off, whoever owns the event loops. */
  public TransportOptions withPolling(boolean polls) {
    return with(next -> next.polling = polls);
  }

  /** Returns these options with an {@link #observer()}. */
  public TransportOptions withObserver(ConnectionObserver observer) {
    return with(next -> next.observer = requireNonNull(observer));
  }

  /** Returns these options with a {@link #callObserver()}. */
  public TransportOptions withCallObserver(CallObserver observer) {
    return with(next -> next.callObserver = requireNonNull(observer));
  }

  private TransportOptions with(Consumer<Settings> change) {
    Settings next = settings.copy();
    change.accept(next);
    return new TransportOptions(runtime, next);
  }

  private static long atLeast(long least, long bytes) {
    if (bytes < least) {
      throw new IllegalArgumentException(
          "the limit is " + bytes + "; it must be " + least + " or more");
    }
    return bytes;
  }

  private static Duration positive(Duration timeout) {
    if (!timeout.isPositive()) {
      throw new IllegalArgumentException("the timeout is " + timeout + "; it must be above 0");
    }
    return timeout;
  }
}
