package io.hurray4j.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class StringsTest {
  private final Allocator allocator = Allocator.host("strings", 1 << 20);

  @AfterEach
  void nothingIsLive() {
    allocator.close();
  }

  @Test
  void writesTheExampleOfTheSpecification() {
    try (Tensor tensor = Tensor.ofStrings(allocator, "hi", "");
        View view = tensor.bytes(0).read()) {
      assertThat(tensor.descriptor().shape()).isEqualTo(Shape.of(1, 1, 1, 1, 1, 1, 1, 42));
      assertThat(HexFormat.of().formatHex(view.segment().toArray(ValueLayout.JAVA_BYTE)))
          .isEqualTo(
              "4852525955544638 0200000000000000 0000000000000000 0200000000000000 0200000000000000 6869"
                  .replace(" ", ""));
    }
  }

  @Test
  void everyStringSurvives() {
    String[] strings = {"", "\0", "a\0", "naïve", "日本語", "مرحبا", "😀", "\uFFFD", ""};
    byte[][] blobs = {{}, {0}, {-1, -2, 0}};
    try (Tensor text = Tensor.ofStrings(allocator, strings);
        Tensor bytes = Tensor.ofByteArrays(allocator, blobs);
        Tensor none = Tensor.ofByteArrays(allocator)) {
      assertThat(text.kind()).isEqualTo(Tensor.Kind.TEXT);
      assertThat(text.toStrings()).isEqualTo(strings);
      assertThat(bytes.kind()).isEqualTo(Tensor.Kind.BYTES);
      assertThat(bytes.toByteArrays()).isDeepEqualTo(blobs);
      assertThat(none.toStrings()).isEmpty();
      assertThatThrownBy(bytes::toStrings).hasMessageContaining("toByteArrays");
    }
  }

  @Test
  void stringsAreNotNumbersAndNumbersAreNotStrings() {
    byte[] form = form(0, new long[] {0});
    try (Tensor text = Tensor.ofStrings(allocator, "a");
        Tensor flat = Tensor.copyOf(allocator, ElementType.UINT8, form, Shape.of(form.length));
        Tensor noMagic = shaped(new byte[24])) {
      assertThatThrownBy(text::toIntArray).hasMessageContaining("toStrings");
      assertThatThrownBy(text::toFloatArray).hasMessageContaining("toStrings");
      assertThatThrownBy(flat::toStrings).hasMessageContaining("numbers");
      assertThat(flat.toIntArray()).hasSize(24);
      assertThat(noMagic.toIntArray()).hasSize(24);
    }
  }

  @Test
  void refusesWhatIsNotText() {
    assertThatThrownBy(() -> Tensor.ofStrings(allocator, "a", "\uD83D"))
        .hasMessageContainingAll("string 1", "surrogate");
    assertThatThrownBy(() -> Tensor.ofStrings(allocator, "a", null)).hasMessage("string 1 is null");
    refused(form(2, new long[] {0, 1, 2}, 0xC3, 0xA9), Rule.TEXT_NOT_UTF8, "string 0");
    refused(form(1, new long[] {0, 3}, 0xED, 0xA0, 0x80), Rule.TEXT_NOT_UTF8, "string 0");
  }

  @Test
  void refusesOffsetsThatLie() {
    refused(form(-1, new long[] {0}), Rule.POINTERS_INVALID, "count");
    refused(form(Long.MAX_VALUE, new long[] {0}), Rule.POINTERS_INVALID, "count");
    refused(form(0, new long[] {}), Rule.POINTERS_INVALID, "count");
    refused(form(1, new long[] {1, 1}, 'a'), Rule.POINTERS_INVALID, "string 0");
    refused(form(2, new long[] {0, 2, 1}, 'a', 'b'), Rule.POINTERS_INVALID, "string 1");
    refused(form(1, new long[] {0, 1L << 40}, 'a'), Rule.POINTERS_INVALID, "string 0");
    refused(form(1, new long[] {0, 1}, 'a', 'b'), Rule.POINTERS_INVALID, "last string");
  }

  private void refused(byte[] form, Rule rule, String place) {
    try (Tensor tensor = shaped(form)) {
      assertThatThrownBy(tensor::toStrings)
          .hasMessageContaining(place)
          .isInstanceOfSatisfying(FormatException.class, e -> assertThat(e.rule()).isEqualTo(rule));
    }
  }

  private Tensor shaped(byte[] form) {
    return Tensor.copyOf(
        allocator, ElementType.UINT8, form, Shape.of(1, 1, 1, 1, 1, 1, 1, form.length));
  }

  private static byte[] form(long count, long[] offsets, int... data) {
    ByteBuffer form =
        ByteBuffer.allocate(16 + 8 * offsets.length + data.length).order(ByteOrder.LITTLE_ENDIAN);
    form.put("HRRYUTF8".getBytes(StandardCharsets.US_ASCII)).putLong(count);
    for (long offset : offsets) {
      form.putLong(offset);
    }
    for (int value : data) {
      form.put((byte) value);
    }
    return form.array();
  }
}
