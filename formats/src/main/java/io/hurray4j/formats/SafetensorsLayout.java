package io.hurray4j.formats;

import static java.util.Map.entry;

import io.hurray4j.codec.ElementType;
import java.util.Map;

/**
 * The layout of a {@code .safetensors} file, and the names of its fields and types.
 *
 * <pre>
 * bytes  holds
 * 8      the length of the header, little-endian
 * any    the header, a JSON object in UTF-8: a member for each tensor, and perhaps the metadata
 * any    the data, little-endian and row-major, with no gaps; offsets count from its start
 * </pre>
 */
final class SafetensorsLayout {
  static final String FORMAT = ".safetensors";
  static final String METADATA = "__metadata__";
  static final String DTYPE = "dtype";
  static final String SHAPE = "shape";
  static final String OFFSETS = "data_offsets";

  /** The most that the format's own reader takes. */
  static final int MAX_HEADER_BYTES = 100_000_000;

  static final Map<String, ElementType> TYPES =
      Map.ofEntries(
          entry("BOOL", ElementType.BOOL),
          entry("I8", ElementType.INT8),
          entry("I16", ElementType.INT16),
          entry("I32", ElementType.INT32),
          entry("I64", ElementType.INT64),
          entry("U8", ElementType.UINT8),
          entry("U16", ElementType.UINT16),
          entry("U32", ElementType.UINT32),
          entry("U64", ElementType.UINT64),
          entry("F4", ElementType.Named.FLOAT4_E2M1),
          entry("F6_E2M3", ElementType.Named.FLOAT6_E2M3),
          entry("F6_E3M2", ElementType.Named.FLOAT6_E3M2),
          entry("F8_E4M3", ElementType.Named.FLOAT8_E4M3),
          entry("F8_E5M2", ElementType.Named.FLOAT8_E5M2),
          entry("F8_E8M0", ElementType.Named.FLOAT8_E8M0),
          entry("BF16", ElementType.BFLOAT16),
          entry("F16", ElementType.FLOAT16),
          entry("F32", ElementType.FLOAT32),
          entry("F64", ElementType.FLOAT64),
          entry("C64", ElementType.Named.COMPLEX64));

  private SafetensorsLayout() {}
}
