package io.hurray4j.formats;

import static java.util.Map.entry;

import io.hurray4j.codec.ElementType;
import io.hurray4j.codec.internal.bytes.Text;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Maps a NumPy dtype to a Hurray element type.
 *
 * @param swappedBytes the length of the runs of bytes to reverse; 1 if it is little-endian already
 */
record NpyType(ElementType element, int swappedBytes) {
  private static final Map<String, ElementType> BY_CODE =
      Map.ofEntries(
          entry("b1", ElementType.BOOL),
          entry("i1", ElementType.INT8),
          entry("i2", ElementType.INT16),
          entry("i4", ElementType.INT32),
          entry("i8", ElementType.INT64),
          entry("u1", ElementType.UINT8),
          entry("u2", ElementType.UINT16),
          entry("u4", ElementType.UINT32),
          entry("u8", ElementType.UINT64),
          entry("f2", ElementType.FLOAT16),
          entry("f4", ElementType.FLOAT32),
          entry("f8", ElementType.FLOAT64),
          entry("c8", ElementType.Named.COMPLEX64),
          entry("c16", ElementType.Named.COMPLEX128));

  static NpyType parse(String descr) throws NotRepresentableException {
    String code = descr.replaceFirst("^[<>|=]", "");
    ElementType element = BY_CODE.get(code.equals("?") ? "b1" : code);
    if (element == null) {
      throw new NotRepresentableException(
          "Hurray has no type for the dtype " + Text.quote(descr) + meaning(code));
    }
    int parts = code.startsWith("c") ? 2 : 1;
    return new NpyType(element, descr.startsWith(">") ? Dense.itemBytes(element) / parts : 1);
  }

  private static String meaning(String code) {
    return switch (code) {
      case "f12", "f16", "c24", "c32" ->
          ", a long double, whose bits differ from machine to machine";
      case "f1", "V1", "V2" ->
          ", raw bytes. NumPy saves bfloat16 and float8 so, without their type; .safetensors keeps"
              + " it";
      default ->
          switch (code.isEmpty() ? ' ' : code.charAt(0)) {
            case 'O' -> ", Python objects. They are stored as a pickle, which is never loaded";
            case 'S', 'U' -> ", strings";
            case 'M' -> ", datetime64";
            case 'm' -> ", timedelta64";
            case 'V' -> ", raw bytes";
            default -> "";
          };
    };
  }

  /** Returns how a header spells {@code element}, or null if NumPy has no such type. */
  static @Nullable String descr(ElementType element) {
    String code = Dense.keyOf(BY_CODE, element);
    return code == null ? null : (Dense.itemBytes(element) == 1 ? "|" : "<") + code;
  }

  int itemBytes() {
    return Dense.itemBytes(element);
  }
}
