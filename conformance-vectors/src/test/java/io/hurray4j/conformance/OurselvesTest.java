package io.hurray4j.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hurray4j.codec.Finding;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class OurselvesTest {
  @Test
  void passesEveryVectorWithItsCodes() throws InterruptedException {
    Suite.assertAllPassed(
        Suite.run(Subject.ourselves(), Strictness.CODES, Suite.checks(Suite.INPUTS)));
  }

  @Test
  void aTesteeWithNoHandleCodecCanWrapHandlesAsTheProtocolSays() throws Exception {
    String prefix =
        Files.readAllLines(Suite.ROOT.resolve("conformance-vectors/protocol.md")).stream()
            .filter(line -> line.startsWith("48525259 "))
            .collect(Collectors.joining())
            .replace(" ", "");
    Subject wrapping =
        (check, strictness) -> {
          ObjectNode request = Judge.request(check).put("kind", "descriptor");
          ObjectNode answer =
              Testee.answer(request.put("hex", prefix + request.get("hex").asText()));
          answer.path("buffers").forEach(handle -> answer.setAll((ObjectNode) handle));
          return Judge.judge(check, answer, strictness);
        };

    Suite.assertAllPassed(
        Suite.run(wrapping, Strictness.SPECIFICATION, Suite.checks("handle/*:decode")));
  }

  /**
   * The validator reports every rule that is broken, so this also shows that a vector breaks one.
   */
  @Test
  void validatorFindsOnlyTheListedErrors() {
    assertThat(Suite.INPUTS)
        .filteredOn(
            vector -> {
              List<String> errors =
                  Suite.findings(vector).stream()
                      .filter(Finding::isError)
                      .map(finding -> finding.rule().name())
                      .toList();
              return !vector.codes().containsAll(errors)
                  || vector.codes().isEmpty() != errors.isEmpty();
            })
        .isEmpty();
  }
}
