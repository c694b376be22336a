package io.hurray4j.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNoException;

import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Rule;
import io.hurray4j.runtime.Tensor;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A put or a request that is answered after the call that delivered it. */
class DeferredAnswerTest {
  @RegisterExtension final Fixture fixture = new Fixture();
  private TensorClient client;

  @BeforeEach
  void connect() throws IOException {
    fixture.puts =
        tensor -> {
          tensor.defer();
          fixture.inbox.add(tensor);
        };
    client = fixture.connect(fixture.listen(Fixture.LOOPBACK, fixture.serverOptions));
  }

  private Transfer<Receipt> put(String key) {
    return client.put(key, fixture.tensor(fixture.clientMemory, Fixture.random(9)));
  }

  @Test
  void closingDoesNotAnswerAndAnotherThreadDoesInAnyOrder() throws Exception {
    Transfer<Receipt> first = put("first");
    Transfer<Receipt> second = put("second");
    ReceivedTensor earlier = fixture.take();
    ReceivedTensor later = fixture.take();
    earlier.close();
    later.refuse("the disk is full");

    assertThat(Fixture.refusal(second)).hasMessage("TENSOR_REFUSED: the disk is full");
    client.ping().join();
    assertThat(first).isNotDone();
    earlier.accept();
    assertThat(first.join().path()).isEqualTo(TransferPath.SOCKET);
    assertThatIllegalStateException().isThrownBy(() -> earlier.refuse("too late"));
  }

  @Test
  void aConsumerThatDefersAndThenThrowsRefusesAndItsOwnAnswerIsIgnored() throws Exception {
    fixture.puts =
        tensor -> {
          tensor.defer();
          fixture.inbox.add(tensor);
          throw new IllegalStateException("no thread for it");
        };
    assertThat(Fixture.refusal(put("k")).rule()).contains(Rule.TENSOR_REFUSED);
    ReceivedTensor refused = fixture.take();
    assertThatNoException().isThrownBy(() -> refused.refuse("a worker did not know"));
  }

  @Test
  void whatTheApplicationDropsUnansweredIsRefused() throws Exception {
    fixture.puts =
        tensor -> {
          tensor.defer();
          tensor.close();
        };
    fixture.requests = ignored -> {};
    for (Transfer<?> transfer : List.of(put("k"), client.fetch("k"))) {
      Fixture.await(
          () -> {
            System.gc();
            return transfer.isDone();
          });
      assertThat(Fixture.refusal(transfer)).hasMessageEndingWith("the application never answered");
    }
  }

  @Test
  void aRequestLearnsWhetherItsReplyWasDeliveredOrCancelled() throws Exception {
    BlockingQueue<TensorRequest> requests = new LinkedBlockingQueue<>();
    fixture.requests = requests::add;
    Tensor reply = fixture.tensor(fixture.serverMemory, Fixture.random(9));

    Transfer<ReceivedTensor> wanted = client.fetch("k");
    TensorRequest answered = requests.take();
    answered.respond(reply);
    wanted.join().close();
    assertThat(answered.whenDelivered().join()).isTrue();
    assertThat(answered.whenCancelled()).isNotDone();

    Transfer<ReceivedTensor> picky = client.fetch(Fetch.of("k").withLayouts(Layout.COLUMN_MAJOR));
    TensorRequest refused = requests.take();
    refused.respond(reply);
    assertThat(Fixture.refusal(picky).rule()).contains(Rule.LAYOUT_UNAVAILABLE);
    assertThat(refused.whenDelivered().join()).isFalse();

    Transfer<ReceivedTensor> givenUp = client.fetch("k");
    TensorRequest cancelled = requests.take();
    givenUp.cancel(false);
    cancelled.whenCancelled().join();
    assertThat(cancelled.whenDelivered().join()).isFalse();
    assertThat(cancelled.peer()).isEqualTo(answered.peer());
  }
}
