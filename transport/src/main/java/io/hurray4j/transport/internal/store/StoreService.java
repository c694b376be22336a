package io.hurray4j.transport.internal.store;

import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.Rule;
import io.hurray4j.runtime.Tensor;
import io.hurray4j.transport.Holder;
import io.hurray4j.transport.internal.proto.Envelope;
import io.hurray4j.transport.internal.proto.Holding;
import io.hurray4j.transport.internal.proto.Listing;
import io.hurray4j.transport.internal.protobuf.ByteString;
import io.hurray4j.transport.internal.receive.DefaultReceivedTensor;
import io.hurray4j.transport.internal.receive.Origin;
import io.hurray4j.transport.internal.verb.DefaultTensorRequest;
import io.hurray4j.transport.internal.verb.InboundOperation;
import io.hurray4j.transport.internal.wire.Refusal;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Answers puts, requests and operations from a {@link Store}. */
public final class StoreService {
  private static final int PAGE_ENTRIES = 1000;
  private static final long PAGE_BYTES = 256 << 10;
  // More than a listing's other fields take, and an entry's tag and length.
  private static final int PAGE_OVERHEAD_BYTES = 64;
  private static final int ENTRY_OVERHEAD_BYTES = 8;

  private final Store store;

  public StoreService(Store store) {
    this.store = store;
  }

  /** Takes over a put that is being delivered, and accepts it once it has been stored. */
  public void accept(DefaultReceivedTensor put) {
    if (!put.awaitsAnswer()) {
      try (put) {
        store.put(Map.of(put.key(), put.parts()), null);
      }
      return;
    }
    put.defer();
    keep(toUpdate(List.of(put), null, put.origin()), deletedKeys -> put.accept(), put::refuse);
  }

  /** Takes over a request, and answers it. */
  public void answer(DefaultTensorRequest request) {
    store.addReader(request.origin());
    try {
      var unused =
          store.read(
              keys -> {
                StoredTensor stored = keys.get(request.key());
                if (stored != null) {
                  request.respond(stored.parts, store.allocator());
                }
                return stored != null;
              });
    } catch (IllegalStateException closed) {
      request.refuse(String.valueOf(closed.getMessage()));
    } finally {
      request.close();
    }
  }

  /** Takes over any operation but a call, with its tensors, and answers it. */
  public void answer(InboundOperation operation, List<DefaultReceivedTensor> tensors) {
    try {
      carryOut(operation, tensors);
    } catch (IllegalStateException closed) {
      operation.decline(refusalFor(closed));
    }
  }

  private void carryOut(InboundOperation operation, List<DefaultReceivedTensor> tensors) {
    Envelope header = operation.header();
    Runnable done = () -> operation.respond(Envelope.newBuilder());
    switch (header.getKind()) {
      case PUT_ALL, REPLACE_ALL -> {
        String replaced = header.getKind() == Envelope.Kind.REPLACE_ALL ? header.getName() : null;
        keep(
            toUpdate(tensors, replaced, operation.origin()),
            deletedKeys -> operation.respond(Envelope.newBuilder().setDeletedKeys(deletedKeys)),
            operation::decline);
      }
      case FETCH_ALL -> fetchAll(operation);
      case FETCH_NEWER ->
          await(
              operation,
              store.whenNewer(header.getName(), header.getVersion()),
              () -> fetchAll(operation));
      case LIST_HOLDERS -> operation.respond(holdings(operation.maxResultBytes()));
      case LIST -> {
        Listing page = store.read(keys -> list(keys, header, operation.maxResultBytes()));
        operation.respond(Envelope.newBuilder().setListing(page));
      }
      case DELETE -> {
        if (store.removeForClient(header.getName())) {
          done.run();
        } else {
          operation.decline(DefaultTensorRequest.unknown(header.getName()));
        }
      }
      case WAIT -> await(operation, store.whenPresent(header.getName()), done);
      default -> throw new IllegalArgumentException("a store has no " + header.getKind());
    }
  }

  private void fetchAll(InboundOperation operation) {
    store.addReader(operation.origin());
    store.readAll(
        operation.header().getName(),
        (found, version) ->
            operation.respond(
                Envelope.newBuilder().setVersion(version), found, store.allocator(), () -> {}));
  }

  /** Takes over {@code update}. The client's memory is released before it gets either answer. */
  private void keep(Update update, IntConsumer accept, Consumer<Refusal> refuse) {
    Origin origin = requireNonNull(update.origin());
    Runnable work =
        () -> {
          int deletedKeys;
          try (update) {
            deletedKeys = store.apply(update);
          } catch (RuntimeException | Error failure) {
            refuse.accept(refusalFor(failure));
            return;
          }
          accept.accept(deletedKeys);
        };
    if (origin.inEventLoop() && !store.isQuick(update)) {
      origin.copyInTurn(work);
    } else {
      work.run();
    }
  }

  private static Update toUpdate(
      List<DefaultReceivedTensor> received, @Nullable String replacedPrefix, Origin origin) {
    try {
      Map<String, List<Tensor>> tensors = new LinkedHashMap<>();
      for (DefaultReceivedTensor tensor : received) {
        tensors.put(tensor.key(), tensor.parts());
      }
      return new Update(tensors, replacedPrefix, origin);
    } finally {
      received.forEach(DefaultReceivedTensor::close);
    }
  }

  private static Refusal refusalFor(Throwable failure) {
    return failure instanceof IllegalStateException closed
        ? new Refusal(Rule.TENSOR_REFUSED, String.valueOf(closed.getMessage()))
        : Refusal.of(failure);
  }

  private static void await(
      InboundOperation operation, CompletableFuture<Void> awaited, Runnable answer) {
    var unused = operation.whenCancelled().thenRun(() -> awaited.cancel(false));
    var unusedToo =
        awaited
            .thenRun(answer)
            .exceptionally(
                wrapped -> {
                  operation.decline(refusalFor(requireNonNull(wrapped.getCause())));
                  return null;
                });
  }

  private Envelope.Builder holdings(long maxResultBytes) {
    Envelope.Builder result = Envelope.newBuilder();
    long roomBytes = maxResultBytes - PAGE_OVERHEAD_BYTES;
    for (Holder holder : store.holders()) {
      Holding holding =
          Holding.newBuilder()
              .setConnectionId(holder.connectionId())
              .setProcessId(holder.processId().orElse(0))
              .setHeldBytes(holder.heldBytes())
              .setPinnedBytes(holder.pinnedBytes())
              .build();
      roomBytes -= holding.getSerializedSize() + ENTRY_OVERHEAD_BYTES;
      if (roomBytes >= 0) {
        result.addHoldings(holding);
      }
    }
    return result;
  }

  private static Listing list(KeyTable keys, Envelope header, long maxResultBytes) {
    long count = header.getCount();
    long most = count <= 0 || count > PAGE_ENTRIES ? PAGE_ENTRIES : count;
    long roomBytes = Math.min(maxResultBytes, PAGE_BYTES) - PAGE_OVERHEAD_BYTES;
    Listing.Builder page =
        Listing.newBuilder().setUsedBytes(keys.usedBytes()).setLimitBytes(keys.maxBytes());
    Iterator<StoredTensor> found =
        keys.withPrefix(header.getName(), header.hasAfter() ? header.getAfter() : null).iterator();
    while (found.hasNext()) {
      Listing.Entry entry = toEntry(found.next());
      roomBytes -= entry.getSerializedSize() + ENTRY_OVERHEAD_BYTES;
      if (page.getEntriesCount() == most || (roomBytes < 0 && page.getEntriesCount() > 0)) {
        return page.setMore(true).build();
      }
      page.addEntries(entry);
    }
    return page.build();
  }

  private static Listing.Entry toEntry(StoredTensor stored) {
    return Listing.Entry.newBuilder()
        .setKey(stored.key)
        .setTensorDescriptor(ByteString.copyFrom(stored.parts.getFirst().descriptor().encode()))
        .setByteSize(stored.charge.bytes())
        .build();
  }
}
