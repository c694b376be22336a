package io.hurray4j.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hurray4j.conformance.internal.JsonLines;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JudgeTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          handle/size/192:decode     | {"extra":1,"alignment":64.0}  | PASS             | PASS
          handle/size/192:decode     | {"byte_size":"193"}           | WRONG_VALUE      | WRONG_VALUE
          handle/size/192:decode     | {"byte_size":192}             | WRONG_VALUE      | WRONG_VALUE
          handle/size/192:decode     | {"device":null}               | WRONG_VALUE      | WRONG_VALUE
          handle/size/192:decode     | {"valid":false}               | WRONGLY_REFUSED  | WRONGLY_REFUSED
          handle/size/192:decode     | {"warnings":["X"]}            | PASS             | WRONG_CODE
          handle/size/192:decode     | {"valid":"true"}              | BAD_ANSWER       | BAD_ANSWER
          handle/size/192:decode     | {"id":"handle/size/0:decode"} | BAD_ANSWER       | BAD_ANSWER
          handle/size/192:decode     | {"unsupported":true}          | UNSUPPORTED      | UNSUPPORTED
          handle/size/192:encode     | {"hex":"C0000000000000004000000000000000"} | PASS | PASS
          handle/size/192:encode     | {"hex":"c0"}                  | WRONG_VALUE      | WRONG_VALUE
          handle/length/17:decode    | {"warnings":[]}               | PASS             | WRONG_CODE
          handle/alignment/32:decode | {"valid":true}                | WRONGLY_ACCEPTED | WRONGLY_ACCEPTED
          handle/alignment/32:encode | {"valid":true}                | WRONGLY_ACCEPTED | WRONGLY_ACCEPTED
          handle/alignment/32:decode | {"code":"BAD_MAGIC"}          | PASS             | WRONG_CODE
          handle/alignment/63:decode | {"code":"ALIGNMENT_BELOW_MINIMUM"} | PASS        | PASS
          descriptor/matrix:decode   | {"shape":["3","4","1"]}       | WRONG_VALUE      | WRONG_VALUE
          descriptor/matrix:decode   | {"shard":{}}                  | WRONG_VALUE      | WRONG_VALUE
          table/count/0:decode       | {"valid":false}               | PASS             | PASS
          table/count/0:decode       | {"buffers":[{}]}              | WRONG_VALUE      | WRONG_VALUE
          composite/partition/empty-member:decode | {"valid":false}  | PASS             | PASS
          composite/partition/empty-member:encode | {"valid":true}   | WRONGLY_ACCEPTED | WRONGLY_ACCEPTED
          """)
  void judgesOurAnswerWithOneChange(String name, String change, Outcome plain, Outcome strict)
      throws IOException {
    Check check = Suite.checks(name).getFirst();
    JsonNode answer =
        Testee.answer(Judge.request(check)).setAll((ObjectNode) JsonLines.parse(change));

    assertThat(Judge.judge(check, answer, Strictness.SPECIFICATION).outcome()).isEqualTo(plain);
    assertThat(Judge.judge(check, answer, Strictness.CODES).outcome()).isEqualTo(strict);
  }

  @Test
  void namesThePlaceOfAWrongValue() {
    Check check = Suite.checks("stream/two-tensors:decode").getFirst();
    ObjectNode answer = Testee.answer(Judge.request(check));
    ((ObjectNode) answer.at("/tensors/1/buffers/0")).put("alignment", 128);

    assertThat(Judge.judge(check, answer, Strictness.SPECIFICATION).detail())
        .isEqualTo("tensors[1].buffers[0].alignment: expected 64; got 128");
  }

  @Test
  void anEncoderMayChooseOnlyTheFreeBytes() {
    Check check = Suite.checks("file/write/composite:encode").getFirst();
    int free = check.vector().json().at("/free_bytes/0/0").asInt();

    assertThat(IntStream.of(free - 1, free, free + 7, free + 8))
        .map(
            at -> {
              byte[] bytes = check.vector().bytes();
              bytes[at] ^= 1;
              ObjectNode answer = JsonLines.object().put("valid", true);
              answer.put("hex", HexFormat.of().formatHex(bytes));
              return Judge.judge(check, answer, Strictness.CODES).outcome();
            })
        .containsExactly(Outcome.WRONG_VALUE, Outcome.PASS, Outcome.PASS, Outcome.WRONG_VALUE);
  }

  @Test
  void requestHoldsNothingOfTheExpectedAnswer() {
    assertThat(Suite.checks("handle/alignment/32"))
        .map(check -> Judge.request(check).propertyStream().map(Map.Entry::getKey).toList())
        .containsExactly(
            List.of("id", "op", "kind", "context", "hex"),
            List.of("id", "op", "kind", "context", "fields"));
  }
}
