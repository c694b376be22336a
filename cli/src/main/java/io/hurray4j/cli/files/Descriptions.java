package io.hurray4j.cli.files;

import static java.lang.Long.toUnsignedString;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import io.hurray4j.codec.Composition;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.MetadataValue;
import io.hurray4j.codec.OpaqueBytes;
import io.hurray4j.codec.Quantization;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.Shard;
import io.hurray4j.codec.Statistics;
import io.hurray4j.codec.internal.bytes.TagSpace;
import io.hurray4j.codec.internal.bytes.Text;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/** Formats layouts, quantization, statistics and metadata as text. Counts print as unsigned. */
public final class Descriptions {
  private static final int ELEMENTS_SHOWN = 8;

  private Descriptions() {}

  /** Returns a number with its noun, such as "1 tensor" or "3 tensors". */
  public static String count(long number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }

  public static String of(Layout layout) {
    return switch (layout) {
      case Layout.Contiguous order -> order.toString();
      case Layout.Strided(List<Long> strides) -> "strides " + strides;
      case Layout.Tiled(Shape tile, Layout outer, Layout inner) ->
          "tiles of " + tile + ", outer (" + of(outer) + "), inner (" + of(inner) + ")";
      case Layout.Morton(List<Long> bits) -> "index bits " + unsigned(bits);
      case Layout.Hilbert(long order) -> "order " + toUnsignedString(order);
      case Layout.Coo coo -> stored(coo) + (coo.isSorted() ? ", sorted" : ", unsorted");
      case Layout.Csf csf -> stored(csf) + ", mode order " + unsigned(csf.modeOrder());
      case Layout.Sparse sparse -> stored(sparse);
      case Layout.BlockPaged paged ->
          paged.role()
              + " cache, "
              + toUnsignedString(paged.pageCount())
              + " pages of "
              + toUnsignedString(paged.pageSize())
              + ", "
              + toUnsignedString(paged.sequenceCount())
              + " sequences"
              + (paged.layer().isPresent()
                  ? ", layer " + toUnsignedString(paged.layer().getAsLong())
                  : "")
              + (paged.wideIndexes() ? ", 64-bit indexes" : ", 32-bit indexes");
      case Layout.Composite(Composition composition, long members) ->
          composition + " of " + toUnsignedString(members) + " members";
      case Layout.Private extension ->
          "id " + toUnsignedString(extension.id()) + ", data " + hex(extension.data());
    };
  }

  private static String stored(Layout.Sparse sparse) {
    return toUnsignedString(sparse.nnz()) + " stored elements";
  }

  public static String of(Quantization scheme) {
    return switch (scheme) {
      case Quantization.PerTensor(float scale, int zeroPoint) ->
          "per tensor, scale " + scale + ", zero point " + zeroPoint;
      case Quantization.PerChannel channels -> "per channel" + parameters(channels);
      case Quantization.PerBlock blocks -> "per block" + parameters(blocks);
      case Quantization.Nf4 blocks -> "nf4" + parameters(blocks);
      case Quantization.Mxfp blocks -> "mxfp" + parameters(blocks);
      case Quantization.Private(int tag, int version, int flags, OpaqueBytes data) ->
          TagSpace.privateName(tag)
              + ", version "
              + version
              + ", flags "
              + flags
              + ", data "
              + hex(data);
    };
  }

  private static String parameters(Quantization.AlongAxis scheme) {
    return ", axis "
        + Integer.toUnsignedString(scheme.axis())
        + (scheme instanceof Quantization.Blocked blocked
            ? ", blocks of " + toUnsignedString(blocked.blockSize())
            : "")
        + ", "
        + scheme.scaleType()
        + " scales in buffer "
        + scheme.scaleBuffer()
        + (scheme.zeroPointBuffer().isPresent()
            ? ", zero points in buffer " + scheme.zeroPointBuffer().getAsInt()
            : "");
  }

  public static String of(Shard shard) {
    return "at " + unsigned(shard.offset()) + " of " + shard.parentShape();
  }

  public static String of(Statistics statistics) {
    StringJoiner parts = new StringJoiner(", ").setEmptyValue("none");
    statistics.nnz().ifPresent(count -> parts.add(toUnsignedString(count) + " non-zero"));
    statistics.sparsity().ifPresent(fraction -> parts.add("sparsity " + fraction));
    statistics
        .range()
        .ifPresent(
            range ->
                parts.add(
                    "min " + range.min() + ", max " + range.max() + ", abs max " + range.absMax()));
    statistics
        .moments()
        .ifPresent(
            moments ->
                parts.add(
                    "mean "
                        + moments.mean()
                        + ", standard deviation "
                        + moments.standardDeviation()));
    statistics
        .structure()
        .ifPresent(structure -> parts.add(structure.n() + ":" + structure.m() + " sparse"));
    statistics
        .nonFinite()
        .ifPresent(
            found ->
                parts
                    .add(found.hasNan() ? "has NaN" : "no NaN")
                    .add(found.hasInfinity() ? "has infinity" : "no infinity"));
    return parts.toString();
  }

  /** Returns a value for a terminal: escaped, and cut short if it is long. */
  public static String of(MetadataValue value) {
    return switch (value) {
      case MetadataValue.Utf8(String text) -> Text.quote(text);
      case MetadataValue.Binary(OpaqueBytes bytes) -> hex(bytes);
      case MetadataValue.Array array -> {
        int size = array.values().size();
        String end = size > ELEMENTS_SHOWN ? ", ... " + size + " in all]" : "]";
        yield array.values().stream()
            .limit(ELEMENTS_SHOWN)
            .map(Descriptions::of)
            .collect(Collectors.joining(", ", "[", end));
      }
      default -> inFull(value);
    };
  }

  /** Returns all of a value: text as it is, bytes in hex, and an array as a JSON list. */
  public static String inFull(MetadataValue value) {
    return switch (value) {
      case MetadataValue.Utf8(String text) -> text;
      case MetadataValue.Int64(long number) -> Long.toString(number);
      case MetadataValue.Uint64(long number) -> toUnsignedString(number);
      case MetadataValue.Float64(double number) -> Double.toString(number);
      case MetadataValue.Bool(boolean truth) -> Boolean.toString(truth);
      case MetadataValue.Binary(OpaqueBytes bytes) -> bytes.toString();
      case MetadataValue.Array array ->
          array.values().stream()
              .map(Descriptions::inList)
              .collect(Collectors.joining(", ", "[", "]"));
    };
  }

  private static String inList(MetadataValue element) {
    return element instanceof MetadataValue.Utf8 || element instanceof MetadataValue.Binary
        ? "\"" + new String(JsonStringEncoder.getInstance().quoteAsString(inFull(element))) + "\""
        : inFull(element);
  }

  private static String hex(OpaqueBytes bytes) {
    return "hex " + Text.quote(bytes.toString());
  }

  private static String unsigned(List<Long> counts) {
    return counts.stream().map(Long::toUnsignedString).toList().toString();
  }
}
