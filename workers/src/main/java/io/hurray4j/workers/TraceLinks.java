package io.hurray4j.workers;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Links the W3C traces of several calls to their batch. A span has one parent, so the batch starts
 * a trace of its own, and each side names the other in the metadata {@code tracelinks}.
 */
final class TraceLinks {
  private static final String PARENT = "traceparent";
  private static final String STATE = "tracestate";
  private static final String LINKS = "tracelinks";
  private static final Pattern FORM =
      Pattern.compile("[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}");

  private TraceLinks() {}

  private static @Nullable String parentIn(Map<String, String> metadata) {
    String parent = metadata.get(PARENT);
    return parent != null && FORM.matcher(parent).matches() ? parent : null;
  }

  /** Returns the metadata in which calls must be equal to share a batch. */
  static Map<String, String> withoutTrace(Map<String, String> metadata) {
    if (parentIn(metadata) == null) {
      return metadata;
    }
    Map<String, String> rest = new LinkedHashMap<>(metadata);
    rest.remove(PARENT);
    rest.remove(STATE);
    return rest;
  }

  /** Returns the metadata to send with a batch of these calls, who have {@code common} alike. */
  static Map<String, String> forBatch(List<PendingCall> calls, Map<String, String> common) {
    List<String> parents = new ArrayList<>();
    boolean sampled = false;
    for (PendingCall call : calls) {
      String parent = parentIn(call.inputs().metadata());
      if (parent != null) {
        parents.add(parent);
        sampled |= HexFormat.fromHexDigit(parent.charAt(parent.length() - 1)) % 2 == 1;
      }
    }
    if (parents.isEmpty()) {
      return common;
    }
    Map<String, String> metadata = new LinkedHashMap<>(common);
    metadata.put(PARENT, "00-" + id() + id() + "-" + id() + (sampled ? "-01" : "-00"));
    metadata.merge(LINKS, String.join(" ", parents), (given, ours) -> given + " " + ours);
    return metadata;
  }

  private static String id() {
    return HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE));
  }

  /** Returns the metadata of one call's outputs, in which no other call's trace is named. */
  static Map<String, String> forAnswer(
      Map<String, String> call, Map<String, String> batch, Map<String, String> answer) {
    String batchParent = batch.get(PARENT);
    if (batchParent == null || !batch.containsKey(LINKS)) {
      return answer;
    }
    Map<String, String> metadata = new LinkedHashMap<>(answer);
    metadata.remove(LINKS);
    metadata.remove(PARENT);
    if (parentIn(call) != null) {
      metadata.put(LINKS, batchParent);
    }
    return metadata;
  }
}
