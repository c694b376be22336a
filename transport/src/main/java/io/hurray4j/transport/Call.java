package io.hurray4j.transport;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.runtime.Allocator;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.transport.internal.service.DefaultCall;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * One call of a method, at the server. Usable from any thread. It is answered once, and later
 * answers are ignored.
 */
public sealed interface Call permits DefaultCall {
  /** Returns the method's name. */
  String method();

  /** Returns the inputs. They close when the call is answered, so share any that is to be kept. */
  NamedTensors inputs();

  /** Returns who is calling. */
  Peer peer();

  /**
   * Returns where to allocate outputs so that they reach the caller with no copy. It gives ordinary
   * memory once the caller has gone.
   */
  Allocator allocator();

  /** Returns where to allocate outputs on a device; see {@link ClientOperations#deviceContext}. */
  DeviceContext deviceContext(DeviceTag device);

  /** Returns how much longer the caller will wait, if it has said. It is below 0 once too late. */
  Optional<Duration> timeLeft();

  /** Returns whether the caller has cancelled, timed out or gone. No thread is interrupted. */
  boolean isCancelled();

  /** Returns a future that completes, on the event loop, if {@link #isCancelled} becomes true. */
  CompletableFuture<Void> whenCancelled();

  /** Returns a future of whether the caller's end read the whole answer, and did not refuse it. */
  CompletableFuture<Boolean> whenDelivered();

  /** Answers with {@code outputs}, and closes them and the inputs. They may be the inputs. */
  void respond(NamedTensors outputs);

  /** Answers with the error {@code METHOD_FAILED} and this message, and closes the inputs. */
  void fail(String message);

  /**
   * Answers as if the method had thrown {@code thrown}: with {@code INVALID_INPUT} for an {@link
   * InvalidInputException}, and otherwise with {@code METHOD_FAILED}.
   */
  void fail(Throwable thrown);

  /**
   * Answers with the failure of a call that was made on this one's behalf, as a proxy does. The
   * caller gets the same rule, text, exception type and {@link CallOutcome}; a broken connection
   * becomes {@code METHOD_FAILED}.
   */
  void relayFailure(Throwable failure);

  /**
   * Replaces the times that observers at both ends are told. A method that queues or batches calls
   * itself reports them before it answers.
   */
  void reportTiming(CallTiming timing);
}
