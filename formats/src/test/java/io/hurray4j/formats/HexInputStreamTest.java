package io.hurray4j.formats;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.hurray4j.formats.internal.Signatures;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.charset.Charset;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class HexInputStreamTest {
  private static final String HANDLE = "c0000000000000004000000001000200";

  // Repeated rows, and a text column that looks like hex, a comment and a border.
  private static final String SAMPLE =
      HANDLE.repeat(4) + "6162207c2327225c2031322063616665" + "0a092a303132337c";

  private static String read(byte[] text) throws IOException {
    return HexFormat.of()
        .formatHex(HexInputStream.of(new ByteArrayInputStream(text)).readAllBytes());
  }

  private static String read(String text) throws IOException {
    return read(text.getBytes(UTF_8));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "C0000000000000004000000001000200",
        "```text\nc000000000000000\n```\n```c\r\n4000000001000200\r\n```",
        "```c0000000000000004000000001000200```",
        "c0 00 00 00 00 00 00 00\t40 00 00 00 01 00 02 00",
        "c0:00:00:00:00:00:00:00:40:00:00:00:01:00:02:00",
        "C0-00-00-00-00-00-00-00-40-00-00-00-01-00-02-00",
        "c0000000: 00000000: 40000000: 01000200",
        "c0000000  00000000  40000000  01000200",
        "c0000000\n00000000\n40000000\n01000200",
        "0xc0000000000000004000000001000200",
        "0xc00x000x000x000x000x000x000x000X40000000 0x01000200",
        "[0xc0, 0x0, 0x0, 0x0, 0x0, 0x0, 0x0, 0x0, 0x40, 0x0, 0x0, 0x0, 0x1, 0x0, 0x2, 0x0,]",
        "byte[] h = new byte[] {(byte) 0xC0, 0x00000000000000, 0x4000000001000200}; // a handle",
        "['c0000000', \"00000000\", \u201C40000000\u201D,\u00A0`01000200`]",
        "\"\\xc0\\x00\\x00\\x00\\x00\\x00\\x00\\x00\\x40\\x00\\x00\\x00\\x01\\x00\\x02\\x00\"",
        "b'\\xc0\\x00\\x00\\x00\\x00\\x00\\x00\\x00@\\x00\\x00\\x00\\x01\\x00\\x02\\x00'",
        "bytearray(b\"\\300\\0\\0\\0\\0\\0\\0\\0\" b'@\\0\\0\\0\\1\\0\\2\\0') # two literals",
        "b\\xc0\\x00\\x00\\x00\\x00\\x00\\x00\\x00@\\x00\\x00\\x00\\x01\\x00\\x02\\x00",
        "00000000 c0 00 00 00 00 00 00 00 40 00 00 00 01 00 02 00 |........@.......|\r\r"
            + "00000010 # end",
        "bytes.fromhex('c0000000000000004000000001000200')",
        "\uFEFF# it's a handle\r\n\r\nc000000000000000 # size\r4000000001000200#rest\r\n",
        "00000040: c000 0000 0000 0000 4000 0000 0100 0200",
        "    00000000  c0 00 00 00 00 00 00 00  40 00 00 00 01 00 02 00\n    00000010"
      })
  void readsHexAsPeoplePasteIt(String text) throws IOException {
    assertThat(read(text)).isEqualTo(HANDLE);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "xxd",
        "xxd-g1-upper",
        "xxd-c5",
        "xxd-plain",
        "xxd-include",
        "hexdump",
        "hexdump-verbose",
        "python"
      })
  void readsWhatTheRealToolsWroteHoweverItWasSaved(String tool) throws IOException {
    try (InputStream in = getClass().getResourceAsStream("/dumps/" + tool + ".txt")) {
      String text = new String(in.readAllBytes(), UTF_8);
      String windows = "\uFEFF" + text.replace("\n", "\r\n");
      assertThat(read(text)).isEqualTo(SAMPLE);
      assertThat(read(text + "# again\n" + text)).isEqualTo(SAMPLE + SAMPLE);
      for (Charset charset : List.of(UTF_8, UTF_16LE, UTF_16BE)) {
        assertThat(Signatures.isText(windows.getBytes(charset))).isTrue();
        assertThat(read(windows.getBytes(charset))).isEqualTo(SAMPLE);
      }
    }
  }

  @Property(seed = "8")
  void readsNettysDumpOfAnyBytes(@ForAll @Size(max = 80) byte[] bytes) throws IOException {
    assertThat(read(ByteBufUtil.prettyHexDump(Unpooled.wrappedBuffer(bytes))))
        .isEqualTo(HexFormat.of().formatHex(bytes));
  }

  @Test
  void aStarBeforeTheLastOffsetRepeatsTheRow() throws IOException {
    String row = "00000000  c0 00 00 00 00 00 00 00  40 00 00 00 01 00 02 00  |........@.......|";
    assertThat(read(String.join("\n\n", row, "* # the same", "00010000")))
        .isEqualTo(HANDLE.repeat(4096));
  }

  static Stream<Arguments> badHex() {
    String row = "00000000  c0 00  |..|\n";
    return Stream.of(
        arguments("c0 00\r\n\r\n00 zz", "line 3, column 4: expected a hex digit; found 'z'"),
        arguments("c00g", "line 1, column 4: expected a hex digit; found 'g'"),
        arguments("c0\u001b", "line 1, column 3: expected a hex digit; found U+001B"),
        arguments("00 c0000", "line 1, column 4: an odd number of hex digits (5)"),
        arguments("[64, 0, 0]", "line 1, column 6: an odd number"),
        arguments("[-64, 10]", "line 1, column 2: expected a hex digit; found '-'"),
        arguments("0x", "line 1, column 3: expected a hex digit; found the end"),
        arguments("size = 16", "line 1, column 1: expected a hex digit"),
        arguments(" b'ab", "line 1, column 2: this bytes literal has no closing quote"),
        arguments("b'\\xZ0'", "line 1, column 5: expected a hex digit"),
        arguments("b'\\q'", "line 1, column 3: this is not an escape"),
        arguments("0000000 00c0 0000", "line 1, column 1: an odd number"),
        arguments("00000000: c0x0 0000  ....", "line 1, column 13: expected a hex digit"),
        arguments("00000000: c000  0000 0000", "line 1, column 17: the text column is longer"),
        arguments(
            "00000000: 00000040 00020001  @.......", "line 1, column 30: the groups are little"),
        arguments(
            row + "00000004  c0  |.|",
            "line 2, column 1: the offset is 00000004; expected 00000002"),
        arguments(row + "\n00000004  c0  |.|", "line 3, column 1: the offset is"),
        arguments(
            "00000000 c0 00 |..| 00000002 c0 |.|", "line 1, column 17: the text column is longer"),
        arguments(row + "*\n", "line 3, column 1: the * above needs an offset"),
        arguments(
            row + "*\nfffffffffff0", "line 3, column 1: the * above must stand for whole rows"));
  }

  @ParameterizedTest
  @MethodSource("badHex")
  void badHexNamesItsLineAndColumn(String text, String message) {
    assertThatThrownBy(() -> read(text))
        .isInstanceOf(MalformedHexException.class)
        .hasMessageStartingWith(message);
  }

  @Test
  void theBytesBeforeAFaultAreReadAndThoseOfItsTokenAreNot() throws IOException {
    InputStream in = new HexInputStream(new StringReader("aa bb ccddd"));
    assertThat(in.readNBytes(2)).containsExactly(0xAA, 0xBB);
    assertThatThrownBy(in::read).isInstanceOf(MalformedHexException.class);
  }

  @Test
  void aLineAndALiteralMayBeOfAnyLength() throws IOException {
    assertThat(read(HANDLE.repeat(4096))).isEqualTo(HANDLE.repeat(4096));
    assertThat(read("b'" + "A\\n".repeat(4096) + "'")).isEqualTo("410a".repeat(4096));
    assertThatThrownBy(() -> read("b'" + "A".repeat(4096)))
        .hasMessageContaining("no closing quote");
  }

  @Property(seed = "9", tries = 5000)
  void anyTextGivesBytesOrAPlacedFault(@ForAll("scraps") List<String> scraps) throws IOException {
    try {
      assertThat(read(String.join("", scraps)).length()).isEven();
    } catch (MalformedHexException fault) {
      assertThat(List.of(fault.line(), fault.column())).allMatch(place -> place >= 1);
    }
  }

  @Provide
  Arbitrary<List<String>> scraps() {
    return Arbitraries.of(
            "00000000",
            "00000002",
            ": ",
            "  ",
            " ",
            "c0",
            "0",
            "x",
            "\\",
            "b'",
            "'",
            "|",
            "*",
            "\n",
            "\r",
            "#",
            "+-",
            "\uFEFF",
            "=")
        .list()
        .ofMaxSize(20);
  }

  @Test
  void aHandleIsNeverTakenForText() {
    for (String handle : List.of(HANDLE, "fffe414141414141 40000000 f000f000", "ff".repeat(16))) {
      assertThat(Signatures.isText(HexFormat.of().parseHex(handle.replace(" ", "")))).isFalse();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"#", "//"})
  void anEscapeInACommentMakesNoBytesLiteral(String comment) throws IOException {
    assertThat(read("b0c1 " + comment + " was \\xb0")).isEqualTo("b0c1");
  }
}
