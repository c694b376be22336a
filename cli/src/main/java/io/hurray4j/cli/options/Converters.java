package io.hurray4j.cli.options;

import static java.util.Objects.requireNonNull;

import io.hurray4j.cli.files.InputFormat;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.validator.Transport;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToIntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.TypeConversionException;

/** Parses the sizes, times, tags and names given to options. */
public final class Converters {
  private static final Pattern SIZE =
      Pattern.compile(
          "(?:0x([0-9a-f][0-9a-f_]*)|(\\d{1,3}(?:,\\d{3})+|\\d[\\d_]*(?:\\.\\d+)?)"
              + " ?(?:([kmgtpe])(ib|i|b)?|b|bytes?)?)");
  private static final Pattern POINT_OR_SEPARATOR = Pattern.compile("[1-9]\\d{0,2}\\.\\d{3}");
  private static final Pattern SECONDS = Pattern.compile("(\\d{1,9}(?:\\.\\d*)?|\\.\\d+) ?s?");
  private static final Pattern TAG = Pattern.compile("0x([0-9a-f]{1,2})|(\\d{1,3})");

  /** An unsigned 64-bit count of bytes. */
  public record Size(long bytes) {}

  /** A tag byte as it was given. Whether it is assigned is the codec's to say, with its code. */
  public record Device(int tag) {}

  public record Sync(int tag) {}

  public record Memory(int tag) {}

  private Converters() {}

  public static void register(CommandLine line) {
    line.registerConverter(Size.class, Converters::size)
        .registerConverter(Duration.class, Converters::seconds)
        .registerConverter(
            Device.class,
            text -> new Device(tag(text, DeviceTag.Named.values(), DeviceTag::toByte)))
        .registerConverter(
            Sync.class, text -> new Sync(tag(text, SyncMode.values(), SyncMode::toByte)))
        .registerConverter(
            Memory.class,
            text -> new Memory(tag(text, MemoryClass.Named.values(), MemoryClass::toByte)))
        .registerConverter(Transport.class, text -> named(text, Transport.values(), ""))
        .registerConverter(InputFormat.class, text -> named(text, InputFormat.values(), ""));
  }

  static Size size(String text) {
    Matcher size = SIZE.matcher(plain(text));
    if (!size.matches()) {
      throw new TypeConversionException(
          "'" + text + "' is not a size such as 4096, 0x1000 or 4KiB");
    }
    if (size.group(2) != null
        && size.group(3) == null
        && POINT_OR_SEPARATOR.matcher(size.group(2)).matches()) {
      throw new TypeConversionException(
          "the point in '"
              + text
              + "' may be a decimal one or mark thousands; write the number without it");
    }
    BigDecimal bytes =
        size.group(1) != null
            ? new BigDecimal(new BigInteger(size.group(1).replace("_", ""), 16))
            : new BigDecimal(size.group(2).replaceAll("[_,]", ""));
    if (size.group(3) != null) {
      if ("b".equals(size.group(4))) {
        String unit = size.group(3).toUpperCase(Locale.ROOT);
        throw new TypeConversionException(
            "'"
                + text
                + "' may count in 1000s or 1024s; write "
                + unit
                + "iB, or the number of bytes");
      }
      bytes = bytes.multiply(BigDecimal.valueOf(1024).pow("kmgtpe".indexOf(size.group(3)) + 1));
    }
    if (bytes.stripTrailingZeros().scale() > 0 || bytes.toBigInteger().bitLength() > Long.SIZE) {
      throw new TypeConversionException("'" + text + "' is not a whole number of bytes below 2^64");
    }
    return new Size(bytes.longValue());
  }

  static Duration seconds(String text) {
    Matcher seconds = SECONDS.matcher(plain(text));
    if (!seconds.matches()) {
      throw new TypeConversionException(
          "'" + text + "' is not a number of seconds below 10^9, such as 30 or 0.5");
    }
    BigDecimal nanos = new BigDecimal(seconds.group(1)).movePointRight(9);
    return Duration.ofNanos(nanos.setScale(0, RoundingMode.UP).longValueExact());
  }

  private static <T> int tag(String text, T[] names, ToIntFunction<T> toByte) {
    Matcher number = TAG.matcher(normalize(text).replaceFirst("^private\\((0xf.)\\)$", "$1"));
    if (number.matches()) {
      int tag =
          number.group(1) != null
              ? Integer.parseInt(number.group(1), 16)
              : Integer.parseInt(number.group(2));
      if (tag <= 0xFF) {
        return tag;
      }
    }
    return toByte.applyAsInt(named(text, names, ", or a number up to 255"));
  }

  private static <T> T named(String text, T[] names, String orElse) {
    for (T name : names) {
      if (normalize(name.toString()).equals(normalize(text))) {
        return name;
      }
    }
    List<String> allowed = words(names);
    throw new TypeConversionException(
        "'" + text + "' is not one of " + String.join(", ", allowed) + orElse);
  }

  /** Returns the names that an option of this type takes; of most types, none. */
  public static List<String> namesOf(Class<?> type) {
    Map<Class<?>, Object[]> tags =
        Map.of(
            Device.class,
            DeviceTag.Named.values(),
            Sync.class,
            SyncMode.values(),
            Memory.class,
            MemoryClass.Named.values());
    return words(
        type.isEnum()
            ? requireNonNull(type.getEnumConstants())
            : tags.getOrDefault(type, new Object[0]));
  }

  private static List<String> words(Object[] names) {
    return Stream.of(names).map(Object::toString).toList();
  }

  private static String normalize(String text) {
    return plain(text).replace('-', '_');
  }

  // What is copied from a page may have a no-break space in it.
  private static String plain(String text) {
    return text.replaceAll("\\h", " ").strip().toLowerCase(Locale.ROOT);
  }
}
