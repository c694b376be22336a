package io.hurray4j.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.hurray4j.conformance.Result.Status;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** How failures are grouped, and which of them a list of known failures excuses. */
class CauseTest {
  private static Result with(String name, Consumer<ObjectNode> change) {
    Check check = Suite.checks(name).getFirst();
    ObjectNode answer = Testee.answer(Judge.request(check));
    change.accept(answer);
    return new Result(check, Judge.judge(check, answer, Strictness.SPECIFICATION), false);
  }

  private static List<String> causes(Result... failures) {
    return Cause.of(List.of(failures)).stream()
        .map(cause -> cause.rule() + ": " + cause.failures().size())
        .toList();
  }

  @Test
  void wrongValuesAreGroupedByEveryFieldThatDiffers() {
    Consumer<ObjectNode> minor = answer -> answer.withObject("/tensors/0").put("version_minor", 7);
    Consumer<ObjectNode> name = answer -> answer.withObject("/tensors/0").put("name", "other");
    Result both = with("file/header/count-hint-1:decode", minor.andThen(name));

    assertThat(
            causes(
                with("file/header/one-tensor:decode", minor),
                with("stream/one-tensor:decode", minor),
                with("descriptor/matrix:decode", answer -> answer.put("version_minor", 7)),
                with("file/header/version-1.1:decode", name),
                both))
        .containsExactly("in version_minor: 3", "in name: 1", "in name, version_minor: 1");
    assertThat(both.detail()).contains("name: expected", "version_minor: expected 0; got 7");
  }

  @Test
  void wrongBytesAreGroupedByWhatTheyDecodeTo() {
    String check = "handle/size/192:encode";
    Result size = with(check, answer -> answer.put("hex", "c1000000000000004000000000000000"));

    assertThat(
            causes(
                size,
                with(check, answer -> answer.put("hex", "c0000000000000008000000000000000")),
                with(check, answer -> answer.put("hex", "c0000000000000004000000000000001")),
                with(check, answer -> answer.put("hex", "c000000000000000400000000000000000")),
                with(check, answer -> answer.put("hex", "no hex"))))
        .containsExactly(
            "in byte_size: 1",
            "in alignment: 1",
            "in bytes that break RESERVED_BYTE_SET: 1",
            "in handle: 2");
    assertThat(size.detail()).startsWith("at byte 0, expected c0").contains("got \"193\"");
  }

  @Test
  void aHiddenFieldIsNotComparedAndTheOthersAre() {
    Consumer<ObjectNode> hide =
        answer -> {
          answer.remove("byte_offset");
          answer.putArray("hidden").add("byte_offset").add("statistics");
        };
    String check = "descriptor/matrix:decode";

    assertThat(with(check, hide).status()).isEqualTo(Status.SKIPPED);
    assertThat(causes(with(check, hide.andThen(answer -> answer.put("type_tag", 9)))))
        .containsExactly("in type_tag: 1");
    assertThat(with(check, answer -> answer.putArray("hidden").add("statistics")).status())
        .isEqualTo(Status.PASSED);
  }

  @Test
  void aKnownFailureWithAQuestionMarkMayPassOrFail() throws InterruptedException {
    List<Check> checks = Suite.checks("handle/size/0:decode", "handle/size/1:decode");
    Runner runner =
        new Runner(Strictness.SPECIFICATION, Glob.parseLines("? handle/size/0\nhandle/size/1"));
    runner.run("it", Subject.ourselves(), checks);
    runner.run("it", (check, strictness) -> new Verdict(Outcome.TIMED_OUT, ""), checks);

    assertThat(runner.results())
        .map(Result::status)
        .containsExactly(Status.PASSED, Status.FAILED, Status.KNOWN, Status.KNOWN);
  }
}
