package io.hurray4j.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.Rule;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Closing is bounded, and aborting does not wait at all. */
class AbortTest {
  @RegisterExtension final Fixture fixture = new Fixture();
  private final BlockingQueue<TensorRequest> unanswered = new LinkedBlockingQueue<>();

  @BeforeEach
  void neverAnswer() {
    fixture.requests = unanswered::add;
  }

  @Test
  void aClientGivesUpAtItsCloseTimeout() throws Exception {
    TensorClient client =
        fixture.connect(
            fixture.listen(Fixture.LOOPBACK, fixture.serverOptions),
            fixture.clientOptions.withCloseTimeout(Duration.ofMillis(100)));
    Transfer<ReceivedTensor> fetch = client.fetch("k");
    TensorRequest request = unanswered.take();
    client.close();

    assertThat(fetch.exceptionNow()).hasMessageContaining("before its transfers had finished");
    request.whenCancelled().join();
  }

  @Test
  void aClosingServerRefusesNewTransfersAndAbortingItEndsTheWait() throws Exception {
    TensorServer server = fixture.listen(Fixture.LOOPBACK, fixture.serverOptions);
    TensorClient client = fixture.connect(server);
    Transfer<ReceivedTensor> fetch = client.fetch("k");
    TensorRequest request = unanswered.take();
    Thread closing = Thread.ofPlatform().start(server::close);
    fixture.requests = TensorRequest::close;
    Fixture.await(
        () ->
            Fixture.refusal(client.fetch("other")).rule().orElseThrow() == Rule.CONNECTION_CLOSING);
    assertThat(server.whenClosed()).isNotDone();

    server.abort();
    closing.join();
    assertThat(server.whenClosed()).isCompleted();
    assertThat(request.whenCancelled()).isCompleted();
    assertThatThrownBy(fetch::join).hasCauseInstanceOf(IOException.class);
  }

  @Test
  void anAbortedClientFailsWhatWasUnansweredAndWhatFollows() throws Exception {
    TensorClient client = fixture.connect(fixture.listen(Fixture.LOOPBACK, fixture.serverOptions));
    Transfer<ReceivedTensor> fetch = client.fetch("k");
    TensorRequest request = unanswered.take();
    client.abort();

    assertThat(fetch.exceptionNow()).hasMessage("the client was aborted");
    assertThat(client.fetch("k").exceptionNow()).hasMessage("the client was aborted");
    request.whenCancelled().join();
  }
}
