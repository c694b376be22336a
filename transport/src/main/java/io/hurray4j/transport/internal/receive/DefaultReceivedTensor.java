package io.hurray4j.transport.internal.receive;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.Rule;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Peer;
import io.hurray4j.transport.ReceivedTensor;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.internal.connection.Delivery;
import io.hurray4j.transport.internal.connection.Unanswered;
import io.hurray4j.transport.internal.connection.Workers;
import io.hurray4j.transport.internal.wire.Refusal;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Implements {@link ReceivedTensor}. For a put, it also collects the application's answer. */
public final class DefaultReceivedTensor extends Delivery implements ReceivedTensor {
  /** Where a put's answer goes. A refusal of null accepts it. */
  public interface Answer {
    /** Called on the session's thread. */
    void answerNow(@Nullable Refusal refusal);

    /** Called on any thread. Returns false if the put has been answered already. */
    boolean answerLater(@Nullable Refusal refusal);
  }

  private final Origin origin;
  private final String key;
  private final List<Tensor> parts;
  private final TransferPath path;
  private final @Nullable String copyReason;

  // Guarded by this. The answer is null for all but a put, and once delivery has settled it.
  private @Nullable Answer answer;
  private @Nullable Refusal refusal;
  private boolean delivering;
  private boolean deferred;
  private boolean accepted;
  private boolean failed;

  DefaultReceivedTensor(
      Origin origin,
      String key,
      List<Tensor> parts,
      TransferPath path,
      @Nullable String copyReason) {
    this.origin = origin;
    this.key = key;
    this.parts = Collections.unmodifiableList(parts);
    this.path = path;
    this.copyReason = copyReason;
  }

  /** Makes this a put, just before it is delivered. */
  public void awaitAnswer(Answer destination) {
    answer = destination;
    delivering = true;
  }

  public Origin origin() {
    return origin;
  }

  /** Returns whether this is a put whose answer is still open. */
  public synchronized boolean awaitsAnswer() {
    return answer != null;
  }

  @Override
  public String key() {
    note(Use.READ);
    return key;
  }

  @Override
  public List<Tensor> parts() {
    note(Use.READ);
    return parts;
  }

  @Override
  public TransferPath path() {
    return path;
  }

  @Override
  public Optional<String> copyReason() {
    return Optional.ofNullable(copyReason);
  }

  @Override
  public Peer peer() {
    return origin.peer();
  }

  @Override
  public void defer() {
    synchronized (this) {
      requireOpenPut();
      deferred = true;
    }
    note(Use.DEFERRED);
  }

  @Override
  public void accept() {
    synchronized (this) {
      if (answer != null && refusal == null) {
        accepted = true;
        sendUnlessDelivering();
      }
    }
    note(Use.FINISHED);
  }

  @Override
  public void refuse(String reason) {
    refuse(new Refusal(Rule.TENSOR_REFUSED, requireNonNull(reason)));
  }

  /** Refuses it with an error of the caller's choosing. */
  public void refuse(Refusal why) {
    synchronized (this) {
      if (!failed) { // The application cannot know that we have refused it in its place.
        requireOpenPut();
      }
      noteRefusal(why);
    }
    closeAndAnswer();
  }

  private void noteRefusal(Refusal why) {
    refusal = refusal != null ? refusal : why;
  }

  private void closeAndAnswer() {
    close(); // First, so that a sender who is woken by the error finds its memory free.
    synchronized (this) {
      sendUnlessDelivering();
    }
  }

  private void requireOpenPut() {
    if (answer == null) {
      throw new IllegalStateException(
          "a put can be refused or deferred only while it is being delivered, or after defer()"
              + " until it is answered");
    }
  }

  private void sendUnlessDelivering() {
    if (answer != null && !delivering) {
      answer.answerLater(refusal);
      answer = null;
    }
  }

  @Override
  public void failed(String reason) {
    synchronized (this) {
      if (answer == null) {
        return;
      }
      failed = true;
      noteRefusal(new Refusal(Rule.TENSOR_REFUSED, reason));
    }
    closeAndAnswer();
  }

  @Override
  public void untaken() {
    failed("no handler took it");
  }

  @Override
  public synchronized void refuseIfDropped() {
    if (answer != null) {
      Unanswered.watch(this, "the put of " + Text.quote(key), answer::answerLater);
    }
  }

  @Override
  public void delivered() {
    Answer destination;
    Refusal outcome;
    synchronized (this) {
      delivering = false;
      destination = requireNonNull(answer);
      if (deferred && !accepted && refusal == null) {
        refuseIfDropped();
        return;
      }
      answer = null;
      outcome = refusal;
    }
    destination.answerNow(outcome);
  }

  @Override
  public void close() {
    Workers.close(parts);
    note(Use.FINISHED);
  }

  @Override
  protected void deallocate() {
    close();
  }

  @Override
  public String toString() {
    return "ReceivedTensor["
        + Text.quote(key)
        + ", "
        + parts.getFirst().descriptor()
        + ", "
        + path
        + "]";
  }
}
