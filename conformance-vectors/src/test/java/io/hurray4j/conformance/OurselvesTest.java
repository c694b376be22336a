package io.hurray4j.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hurray4j.codec.Finding;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

class OurselvesTest {
  @Test
  void passesEveryVectorWithItsCodes() throws InterruptedException {
    Suite.assertAllPassed(
        Suite.run(Subject.ourselves(), Strictness.CODES, Suite.checks(Suite.INPUTS)));
  }

  @Test
  void aTesteeWithNoHandleCodecCanWrapHandlesAsTheProtocolSays() throws Exception {
    String prefix = prefixesInTheProtocol().getFirst();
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

  @Test
  void aTesteeWithNoTableCodecCanWrapTablesAsTheProtocolSays() throws Exception {
    String prefix = prefixesInTheProtocol().getLast();
    Subject wrapping =
        (check, strictness) -> {
          byte[] table = check.vector().bytes();
          int length = 49 + (table.length == 0 ? 0 : 16 * Byte.toUnsignedInt(table[0]));
          String head =
              prefix.replace("LLLLLLLL", HexFormat.of().toHexDigits(Integer.reverseBytes(length)));
          ObjectNode request = Judge.request(check).deepCopy().put("kind", "descriptor");
          request.withObject("context").put("allow_private", true);
          request.put("hex", head + request.get("hex").asText());
          return Judge.judge(check, Testee.answer(request), strictness);
        };

    Suite.assertAllPassed(
        Suite.run(wrapping, Strictness.SPECIFICATION, Suite.checks("table/*:decode")));
  }

  private static List<String> prefixesInTheProtocol() throws IOException {
    return Files.readAllLines(Suite.ROOT.resolve("conformance-vectors/protocol.md")).stream()
        .filter(line -> line.startsWith("48525259 "))
        .map(line -> line.replace(" ", ""))
        .toList();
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
