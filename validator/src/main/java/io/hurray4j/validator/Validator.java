package io.hurray4j.validator;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.BufferTable;
import io.hurray4j.codec.ByteSource;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.bytes.LittleEndian;
import io.hurray4j.codec.internal.container.ContentSink;
import io.hurray4j.codec.internal.container.FileDecoder;
import io.hurray4j.codec.internal.container.StreamDecoder;
import io.hurray4j.codec.internal.descriptor.DescriptorDecoder;
import io.hurray4j.codec.internal.handle.HandleRules;
import io.hurray4j.codec.internal.handle.TableDecoder;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * Reports every rule that an input breaks, in one pass: the codec's rules, and those that need
 * context. Bad input never makes it throw. Immutable, and usable from any thread.
 *
 * <pre>{@code
 * Report report = Validator.on(Transport.NETWORK).validateDescriptor(bytes);
 * report.findings().forEach(System.out::println);
 * }</pre>
 *
 * <p>A {@code ByteBuffer} is read from its position to its limit, and is left as it was. Offsets
 * count from that position. An input of unbounded size passes its findings to a consumer as they
 * are found.
 */
public final class Validator {
  private final Transport transport;
  private final boolean privateAgreed;
  private final boolean deep;
  private final Limits limits;
  private final FindingSink throwing;

  private Validator(Transport transport, boolean privateAgreed, boolean deep, Limits limits) {
    this.deep = deep;
    this.transport = requireNonNull(transport);
    this.privateAgreed = privateAgreed;
    this.limits = requireNonNull(limits);
    this.throwing = context(FindingSink.THROWING::report);
  }

  /** Returns a validator for this transport, with no private tags agreed and default limits. */
  public static Validator on(Transport transport) {
    return new Validator(transport, false, false, Limits.defaults());
  }

  /** Returns this validator with private tags agreed, or not. */
  public Validator withPrivateTags(boolean agreed) {
    return new Validator(transport, agreed, deep, limits);
  }

  /**
   * Returns this validator with the deep check on, or off. It reads the buffers of a stream or file
   * that have rules: sparse indexes, page tables, scales, zero points and padding.
   */
  public Validator withDeepCheck(boolean on) {
    return new Validator(transport, privateAgreed, on, limits);
  }

  /** Returns this validator with other limits. */
  public Validator withLimits(Limits limits) {
    return new Validator(transport, privateAgreed, deep, limits);
  }

  /** Validates a handle in this context. */
  public Report validate(BufferHandle handle) {
    return validateHandle(ByteBuffer.wrap(handle.encode()));
  }

  /** Validates the buffers of one tensor in this context. */
  public Report validate(BufferTable table) {
    return validateTable(ByteBuffer.wrap(table.encode()));
  }

  /** Validates a descriptor in this context. */
  public Report validate(TensorDescriptor descriptor) {
    return validateDescriptor(ByteBuffer.wrap(descriptor.encode()));
  }

  /** Validates the bytes of one handle. */
  public Report validateHandle(ByteBuffer bytes) {
    return collect(
        sink -> {
          byte[] handle = new byte[Math.min(bytes.remaining(), BufferHandle.BYTES)];
          bytes.get(bytes.position(), handle);
          checkHandle(handle, handle.length, 0, sink);
          checkNothingFollows("handle", BufferHandle.BYTES, bytes, sink);
        });
  }

  /**
   * Validates one or more handles that follow each other and need not belong to one tensor, in
   * constant memory. Reads {@code in} to its end and leaves it open.
   *
   * @return whether there was no error
   */
  public boolean validateHandles(InputStream in, Consumer<Finding> findings) throws IOException {
    Verdict verdict = new Verdict(findings);
    ContentSink sink = context(verdict);
    InputStream buffered = new BufferedInputStream(in);
    byte[] handle = new byte[BufferHandle.BYTES];
    for (long offset = 0; ; offset += BufferHandle.BYTES) {
      int found = buffered.readNBytes(handle, 0, handle.length);
      if (found > 0 || offset == 0) {
        checkHandle(handle, found, offset, sink);
      }
      if (found < handle.length) {
        return verdict.valid;
      }
    }
  }

  /** Validates the bytes of one tensor's buffer table: a count byte, then that many handles. */
  public Report validateTable(ByteBuffer bytes) {
    return collect(
        sink -> {
          byte[] table = TableDecoder.copy(bytes, bytes.position());
          TableDecoder.check(table, 0, sink);
          checkNothingFollows("table", table.length, bytes, sink);
        });
  }

  /** Validates the bytes of one descriptor. */
  public Report validateDescriptor(ByteBuffer bytes) {
    return collect(
        sink -> {
          TensorDescriptor descriptor =
              DescriptorDecoder.decode(bytes, bytes.position(), limits, sink);
          if (descriptor != null) {
            checkNothingFollows("descriptor", descriptor.encodedLength(), bytes, sink);
          }
        });
  }

  /**
   * Decodes the descriptor that {@code bytes} starts with and validates it, in one pass.
   *
   * @throws FormatException for the first error; warnings are dropped
   */
  public TensorDescriptor decodeDescriptor(ByteBuffer bytes) {
    return requireNonNull(DescriptorDecoder.decode(bytes, bytes.position(), limits, throwing));
  }

  /**
   * Validates a stream, skipping the buffers that it need not read.
   *
   * @return whether there was no error
   */
  public boolean validateStream(ByteSource source, Consumer<Finding> findings) throws IOException {
    Verdict verdict = new Verdict(findings);
    walk(source.newChannel(), sinkFor(source, verdict));
    return verdict.valid;
  }

  /**
   * Validates a stream as it comes from a blocking pipe, which it leaves open. The deep check needs
   * several buffers at once, so for that the pipe is first copied to a temporary file.
   *
   * @return whether there was no error
   */
  public boolean validateStream(ReadableByteChannel pipe, Consumer<Finding> findings)
      throws IOException {
    if (deep) {
      try (ByteSource copy = ByteSource.copyOf(pipe)) {
        return validateStream(copy, findings);
      }
    }
    Verdict verdict = new Verdict(findings);
    walk(pipe, context(verdict));
    return verdict.valid;
  }

  /**
   * Validates a {@code .hrry} file.
   *
   * @return whether there was no error
   */
  public boolean validateFile(ByteSource source, Consumer<Finding> findings) throws IOException {
    Verdict verdict = new Verdict(findings);
    FileDecoder.read(source, limits, sinkFor(source, verdict), null, null);
    return verdict.valid;
  }

  private void walk(ReadableByteChannel channel, ContentSink sink) throws IOException {
    StreamDecoder stream = new StreamDecoder(channel, limits, sink);
    while (stream.advance()) {}
  }

  private ContentSink sinkFor(ByteSource source, Consumer<Finding> findings) {
    return deep ? new ContentRules(source, limits, context(findings)) : context(findings);
  }

  private ContentSink context(Consumer<Finding> findings) {
    return new ContextRules(transport, privateAgreed, findings);
  }

  private Report collect(Consumer<FindingSink> checks) {
    List<Finding> findings = new ArrayList<>();
    checks.accept(context(findings::add));
    return new Report(findings);
  }

  private static void checkHandle(byte[] handle, int found, long offset, FindingSink sink) {
    if (found < BufferHandle.BYTES) {
      sink.report(HandleRules.truncated(found, offset));
    } else {
      HandleRules.check(
          LittleEndian.getLong(handle, 0), LittleEndian.getLong(handle, Long.BYTES), offset, sink);
    }
  }

  private static void checkNothingFollows(
      String what, int length, ByteBuffer bytes, FindingSink sink) {
    if (bytes.remaining() > length) {
      sink.report(
          Rule.TRAILING_BYTES, length, "the " + what + " ends here, and the input should too");
    }
  }

  /** Passes findings on, and remembers whether any was an error. */
  private static final class Verdict implements Consumer<Finding> {
    private final Consumer<Finding> findings;
    boolean valid = true;

    Verdict(Consumer<Finding> findings) {
      this.findings = findings;
    }

    @Override
    public void accept(Finding finding) {
      valid &= !finding.isError();
      findings.accept(finding);
    }
  }
}
