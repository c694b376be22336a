package io.hurray4j.transport;

import io.hurray4j.codec.FormatException;
import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.internal.connection.Composites;
import io.hurray4j.transport.internal.connection.Workers;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Tensors by name, in order, with text metadata beside them: a call's inputs or outputs, or many
 * keys of a store. It may be empty. It owns its tensors, and closing it closes them; to keep one
 * longer, take its {@link Tensor#share() share}. Usable from any thread.
 *
 * <pre>{@code
 * try (NamedTensors inputs = NamedTensors.of("pixels", pixels, "mask", mask);
 *     NamedTensors outputs = client.call("classify", inputs).join()) {
 *   float[] scores = outputs.get("logits").toFloatArray();
 * }
 * }</pre>
 */
public final class NamedTensors implements AutoCloseable {
  private static final int NAMES_IN_MESSAGES = 20;

  /** One name's tensor, and how it came if it was received. */
  private record Entry(List<Tensor> parts, @Nullable ReceivedTensor received) {}

  private final Map<String, Entry> entries;
  private final Map<String, String> metadata;
  private final long version;

  private NamedTensors(Map<String, Entry> entries, Map<String, String> metadata, long version) {
    this.version = version;
    this.entries = entries;
    this.metadata = metadata;
  }

  /** Returns no tensors. */
  public static NamedTensors of() {
    return builder().build();
  }

  /** Takes over a tensor, as {@link Builder#add(String, Tensor)} does. */
  public static NamedTensors of(String name, Tensor tensor) {
    return builder().add(name, tensor).build();
  }

  /** Takes over two tensors. If it throws, both are closed. */
  public static NamedTensors of(String name1, Tensor tensor1, String name2, Tensor tensor2) {
    return of(List.of(name1, name2), List.of(tensor1, tensor2));
  }

  /** Takes over three tensors. If it throws, all are closed. */
  public static NamedTensors of(
      String name1, Tensor tensor1, String name2, Tensor tensor2, String name3, Tensor tensor3) {
    return of(List.of(name1, name2, name3), List.of(tensor1, tensor2, tensor3));
  }

  /** Takes over a map's tensors, in its order. If it throws, all are closed. */
  public static NamedTensors of(Map<String, Tensor> tensors) {
    return of(List.copyOf(tensors.keySet()), List.copyOf(tensors.values()));
  }

  private static NamedTensors of(List<String> names, List<Tensor> tensors) {
    try {
      Builder builder = builder();
      for (int i = 0; i < names.size(); i++) {
        builder.add(names.get(i), tensors.get(i));
      }
      return builder.build();
    } catch (RuntimeException | Error failure) {
      Workers.close(tensors);
      throw failure;
    }
  }

  /** Returns an empty builder. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns the names, in order. */
  public Set<String> names() {
    return Collections.unmodifiableSet(entries.keySet());
  }

  /** Returns how many names there are. */
  public int size() {
    return entries.size();
  }

  /**
   * Returns the tensor with this name, which closes with this; of a composite, the head.
   *
   * @throws NoSuchElementException listing the names, if this is not among them
   */
  public Tensor get(String name) {
    return parts(name).getFirst();
  }

  /** Returns what {@link #get} does and then, if that is a composite's head, its members. */
  public List<Tensor> parts(String name) {
    return entry(name).parts;
  }

  /** Returns how a tensor's bytes crossed, or nothing if it was not received. */
  public Optional<TransferPath> path(String name) {
    return Optional.ofNullable(entry(name).received).map(ReceivedTensor::path);
  }

  /** Returns why a tensor's bytes were copied on the way here, or nothing if they were not. */
  public Optional<String> copyReason(String name) {
    return Optional.ofNullable(entry(name).received).flatMap(ReceivedTensor::copyReason);
  }

  /** Returns the metadata, in order. A store keeps none. */
  public Map<String, String> metadata() {
    return metadata.isEmpty() ? metadata : Collections.unmodifiableMap(metadata);
  }

  /**
   * Returns the version of the prefix that these were fetched by, or 0. It grows with each change
   * under that prefix, and never repeats, even after the server restarts.
   */
  public long version() {
    return version;
  }

  private Entry entry(String name) {
    Entry entry = entries.get(name);
    if (entry == null) {
      throw new NoSuchElementException("no tensor is named " + Text.quote(name) + " in " + this);
    }
    return entry;
  }

  @Override
  public void close() {
    entries.forEach((name, entry) -> Workers.close(entry.parts));
  }

  @Override
  public String toString() {
    return entries.keySet().stream()
        .limit(NAMES_IN_MESSAGES)
        .map(Text::quote)
        .collect(
            Collectors.joining(
                ", ", "NamedTensors[", entries.size() > NAMES_IN_MESSAGES ? ", ...]" : "]"));
  }

  /**
   * Collects tensors, and owns them until {@link #build}. Closing it closes those that it still
   * has, and so does a method that throws. For one thread.
   */
  public static final class Builder implements AutoCloseable {
    private Map<String, Entry> entries = Collections.emptyMap();
    private Map<String, String> metadata = Collections.emptyMap();
    private long version;

    private Builder() {}

    /**
     * Takes over {@code tensor}.
     *
     * @throws IllegalArgumentException if the name has been used, or is not valid Unicode
     */
    public Builder add(String name, Tensor tensor) {
      return add(name, List.of(tensor));
    }

    /**
     * Takes over a composite: its head and then its members.
     *
     * @throws FormatException if they are not one whole composite
     */
    public Builder add(String name, List<Tensor> parts) {
      return add(name, new Entry(List.copyOf(parts), null));
    }

    /** Takes over a received tensor, under its key. */
    public Builder add(ReceivedTensor received) {
      return add(received.key(), new Entry(received.parts(), received));
    }

    private Builder add(String name, Entry entry) {
      try {
        if (entry.received == null) {
          Composites.requireWhole(entry.parts);
          Text.requireWhole(name);
        }
        if (entries.containsKey(name)) {
          throw new IllegalArgumentException("the name " + Text.quote(name) + " comes twice");
        }
        entries = with(entries, name, entry);
        return this;
      } catch (RuntimeException | Error failure) {
        Workers.close(entry.parts);
        close();
        throw failure;
      }
    }

    /** Sets one entry of the metadata. */
    public Builder metadata(String key, String value) {
      try {
        metadata = with(metadata, Text.requireWhole(key), Text.requireWhole(value));
        return this;
      } catch (RuntimeException failure) {
        close();
        throw failure;
      }
    }

    /** Sets what {@link NamedTensors#version()} returns. It is not sent with the tensors. */
    public Builder version(long version) {
      this.version = version;
      return this;
    }

    // A hash table costs more than the rest of a small tensor, so only a second key makes one.
    private static <V> Map<String, V> with(Map<String, V> map, String key, V value) {
      if (map.isEmpty()) {
        return Collections.singletonMap(key, value);
      }
      Map<String, V> table = map instanceof LinkedHashMap ? map : new LinkedHashMap<>(map);
      table.put(key, value);
      return table;
    }

    /** Returns what has been added, which the caller closes, and leaves this empty. */
    public NamedTensors build() {
      NamedTensors built = new NamedTensors(entries, metadata, version);
      version = 0;
      entries = Collections.emptyMap();
      metadata = Collections.emptyMap();
      return built;
    }

    @Override
    public void close() {
      build().close();
    }
  }
}
