package io.hurray4j.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.hurray4j.cli.console.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

class UsageTest {
  private static Terminal terminal(OutputStream out, OutputStream err, boolean coloured) {
    return new Terminal(InputStream.nullInputStream(), out, err, coloured, false);
  }

  private static CommandLine parser() {
    return new Main(terminal(OutputStream.nullOutputStream(), System.err, false)).parser();
  }

  static Set<String> commands() {
    Set<String> ours = new TreeSet<>(parser().getHelp().subcommands().keySet());
    ours.remove("help");
    return ours;
  }

  @ParameterizedTest
  @MethodSource("commands")
  void eachCommandHasAnExampleThatParsesAndARowInTheManual(String command) throws IOException {
    Run help = Run.of(command, "--help");
    assertThat(help).isEqualTo(Run.of("help", command));
    Matcher example =
        Pattern.compile(
                "(?s)Examples?:.*?hurray4j (" + command + "[^|<>)]*?)(?:[|<>)]|\n\n|hurray4j |$)")
            .matcher(help.out());
    assertThat(example.find()).as(help.out()).isTrue();
    assertThat(parser().parseArgs(example.group(1).split("\\s+")).subcommand().commandSpec().name())
        .isEqualTo(command);
    assertThat(Run.ROOT.resolve("docs/cli.md")).content(UTF_8).contains("| `" + command);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          sendd a                       | unknown command 'sendd'; did you mean send?
          Validate a                    | did you mean validate?
          conv a b                      | did you mean convert?
          --verison                     | did you mean --version?
          inspect --jsno a              | unknown option '--jsno'; did you mean --json?
          inspect -json a               | did you mean --json?
          encode --size 1 --alignmnt=64 | did you mean --alignment?
          encode --size 1 --alignment 64 --device cdua | 'cdua' is not one of cpu, cuda,
          """)
  void aTypoGetsASuggestion(String typed, String message) {
    Run.of((Object[]) typed.split(" ")).assertFailed(2, message);
  }

  @Test
  void nothingFarOffOrHiddenIsSuggested() {
    assertThat(Run.of("frobnicate").err()).contains("unknown command").doesNotContain("mean");
    assertThat(Run.of("recieve").err()).doesNotContain("receive");
    Run.of().assertFailed(2, "Usage: hurray4j");
  }

  @Test
  void theVersionIsOneLine() {
    assertThat(Run.of("--version").out()).matches("hurray4j .+\n");
  }

  @Test
  void colourNeedsATerminalAndNoColorUnset() {
    assertThat(Terminal.allowsColour(Map.of("NO_COLOR", ""))).isTrue();
    assertThat(Terminal.allowsColour(Map.of("NO_COLOR", "1"))).isFalse();
    assertThat(Terminal.allowsColour(Map.of("TERM", "dumb"))).isFalse();
    for (boolean coloured : List.of(false, true)) {
      ByteArrayOutputStream out = new ByteArrayOutputStream();
      Main.run(terminal(out, out, coloured), "decode", "--help");
      assertThat(out.toString(UTF_8).contains("\033[")).isEqualTo(coloured);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"--help", "--version", "completion", "encode --size 0 --alignment 64"})
  void aClosedPipeEndsACommandQuietly(String command) throws IOException {
    Pipe pipe = Pipe.open();
    pipe.source().close();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    try (OutputStream out = Channels.newOutputStream(pipe.sink())) {
      Terminal piped = new Terminal(InputStream.nullInputStream(), out, err, false, true);
      assertThat(Main.run(piped, command.split(" "))).isEqualTo(1);
    }
    assertThat(err.toString(UTF_8)).isEmpty();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aFullDiskIsReported() throws IOException {
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    try (OutputStream out = Files.newOutputStream(Path.of("/dev/full"))) {
      assertThat(Main.run(terminal(out, err, false), "--help")).isEqualTo(1);
    }
    assertThat(err.toString(UTF_8)).contains("cannot write the results");
  }

  @ParameterizedTest
  @EnabledOnOs(OS.LINUX)
  @CsvSource({
    "conve, convert",
    "inspect --sh, --sha256",
    "encode --class host, host_pinned",
    "inspect --as saf, safetensors"
  })
  void bashCompletesCommandsOptionsAndNames(String typed, String completed, @TempDir Path directory)
      throws Exception {
    Path script = Files.writeString(directory.resolve("completion"), Run.of("completion").out());
    String press =
        """
        source "$1"; COMP_LINE=$2; COMP_WORDS=($2); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _complete_hurray4j; echo "${COMPREPLY[@]}"
        """;
    Run run =
        Run.toEnd(
            new ProcessBuilder("bash", "-c", press, "-", script.toString(), "hurray4j " + typed));
    assertThat(run.out().strip()).isEqualTo(completed);
  }
}
