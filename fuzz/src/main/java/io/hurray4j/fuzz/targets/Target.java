package io.hurray4j.fuzz.targets;

import io.hurray4j.fuzz.exchange.ExchangeTarget;
import java.io.IOException;
import java.util.Locale;

/** Everything that is fuzzed. */
public enum Target {
  HANDLE("handles and buffer tables", HandleTarget::run, 128),
  DESCRIPTOR("a tensor descriptor", DescriptorTarget::run, 2048),
  STREAM("a stream, with the deep check", StreamTarget::run, 4096),
  FILE("a .hrry file, with the deep check", FileTarget::run, 32768),
  HEX("hex as people paste it", HexTarget::run, 4096),
  NPY("a .npy file", ArrayTargets::runNpy, 1024),
  SAFETENSORS("a .safetensors file", ArrayTargets::runSafetensors, 2048),
  CHECKPOINT("the index of a sharded checkpoint", CheckpointTarget::run, 512),
  BUFFER("operations on device buffers", BufferTarget::run, 512),
  RING("a shared ring, with a peer that may scribble on it", RingTarget::run, 512),
  SESSION("the frame decoder and the session, at either end", SessionTarget::run, 2048),
  ENVELOPE("envelopes, over real shared memory", EnvelopeTarget::run, 1024),
  EXCHANGE("our client and our server, with every verb and plane", ExchangeTarget::run, 768),
  PYTHON("the Python package's decoders, against Java's", PythonTarget::run, 1024);

  @FunctionalInterface
  private interface Properties {
    void check(byte[] input) throws IOException;
  }

  private final String subject;

  @SuppressWarnings("ImmutableEnumChecker") // Each is a static method.
  private final Properties properties;

  private final int maxInputBytes;

  Target(String subject, Properties properties, int maxInputBytes) {
    this.subject = subject;
    this.properties = properties;
    this.maxInputBytes = maxInputBytes;
  }

  /** Returns normally only if the input breaks none of the target's properties. */
  public void run(byte[] input) throws IOException {
    properties.check(input);
  }

  public String subject() {
    return subject;
  }

  /** Returns the size past which a campaign does not grow an input. */
  public int maxInputBytes() {
    return maxInputBytes;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
