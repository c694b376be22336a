package io.hurray4j.transport.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.hurray4j.runtime.Allocator;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/** Drives a session, in either role, with random legal and illegal messages and calls. */
class SessionPropertyTest {
  enum Kind {
    WHOLE_BY_DATA,
    WHOLE_BY_LOCATOR,
    WHOLE_DEDICATED,
    BEGIN,
    BEGIN_COMPOSITE,
    DATA,
    END,
    LOCATE,
    ACK,
    ERROR,
    REQUEST,
    SEGMENT,
    RETIRE,
    RELEASE,
    RELEASE_ANY,
    GARBAGE,
    SEND,
    FETCH,
    CANCEL,
    CLOSE_TENSOR,
    TOGGLE_ROOM,
    TOGGLE_REFUSING,
    WHOLE_OPERATION,
    BEGIN_OPERATION,
    NAMED_TENSOR,
    NAME,
    ASK,
    ANSWER
  }

  record Step(Kind kind, int stream, int choice) {}

  @Provide
  Arbitrary<List<Step>> steps() {
    return Combinators.combine(
            Arbitraries.of(Kind.class),
            Arbitraries.of(2, 3, 4, 5, 2, 3, 0, 1),
            Arbitraries.integers().between(0, 15))
        .as(Step::new)
        .list()
        .ofMinSize(20)
        .ofMaxSize(120);
  }

  private static final Map<String, Integer> SEEN = new ConcurrentHashMap<>();

  @Property(seed = "5", tries = 800)
  void itNeverThrowsAndEveryLeaseEndsOnce(
      @ForAll boolean isClient, @ForAll boolean cutOff, @ForAll("steps") List<Step> steps)
      throws IOException {
    assumeTrue(Allocator.isSharedMemoryAvailable(), "this system has no shared memory");
    Allocator memory = Allocator.host("session", 1 << 20);
    Allocator dedicated = Allocator.shared("dedicated", 1 << 20);
    ModelPeer peer = new ModelPeer(isClient, memory, dedicated);
    for (Step step : steps) {
      peer.take(step);
      peer.check();
    }
    if (!cutOff) {
      peer.windDown();
    }
    peer.disconnect();
    peer.seen.forEach(what -> SEEN.merge(what, 1, Integer::sum));
    memory.close();
    dedicated.close();
  }

  @net.jqwik.api.lifecycle.AfterProperty
  void theInterestingThingsHappened() {
    if (Allocator.isSharedMemoryAvailable()) {
      for (String role : List.of("client ", "server ")) {
        for (String what :
            List.of("got shared-memory", "got socket", "lent", "released", "got a group")) {
          assertThat(SEEN.getOrDefault(role + what, 0)).as(role + what).isGreaterThan(20);
        }
      }
    }
  }
}
