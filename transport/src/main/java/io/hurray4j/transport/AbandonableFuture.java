package io.hurray4j.transport;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A future of something that has to be closed, on which {@code thenApply(...).orTimeout(...)} is
 * safe. It differs from a plain {@link CompletableFuture} in two ways:
 *
 * <ul>
 *   <li>It is cancelled once every stage that is chained to it has timed out or been cancelled,
 *       unless a thread is waiting for it. A stage that is chained to a {@link #copy} does not
 *       cancel it.
 *   <li>A function that is given the result runs even if its own stage has timed out or been
 *       cancelled, so that it can close the result.
 * </ul>
 *
 * <p>Its producer closes the result if {@link #complete} returns false.
 */
public class AbandonableFuture<T> extends CompletableFuture<T> {
  // Dependents that wait for nothing: listeners, and stages that have been abandoned.
  private final AtomicInteger idleDependents = new AtomicInteger();
  private volatile boolean lostDependent;

  /** An incomplete future. */
  public AbandonableFuture() {}

  /**
   * Tells {@code listener} the result or the failure, the other being null. Unlike a stage from
   * {@link #whenComplete}, it does not count as waiting.
   */
  public final void addListener(BiConsumer<? super T, ? super Throwable> listener) {
    var unused = super.whenComplete(listener);
    idleDependents.incrementAndGet();
    checkWanted();
  }

  /** Called before a thread waits for this future or a stage of it. It may throw to forbid that. */
  protected void beforeWaiting() {}

  /** Called, perhaps more than once, when nothing is left waiting. */
  void onUnwanted() {
    cancel(false);
  }

  private void onDependentAbandoned() {
    idleDependents.incrementAndGet();
    lostDependent = true;
    checkWanted();
  }

  // The JDK's count includes blocked threads, and stages of other futures such as allOf.
  private void checkWanted() {
    if (lostDependent && idleDependents.get() >= getNumberOfDependents() && !isDone()) {
      onUnwanted();
    }
  }

  @Override
  public <U> CompletableFuture<U> newIncompleteFuture() {
    return new Stage<>(this);
  }

  @Override
  public CompletableFuture<T> copy() {
    AbandonableFuture<T> source = this;
    AbandonableFuture<T> copy =
        new AbandonableFuture<>() {
          @Override
          protected void beforeWaiting() {
            source.beforeWaiting();
          }

          @Override
          void onUnwanted() {}
        };
    var unused = super.copy().handle(copy::settle);
    return copy;
  }

  private boolean settle(T value, @Nullable Throwable failure) {
    return failure == null ? complete(value) : completeExceptionally(failure);
  }

  // The JDK's timers are chained with whenComplete, and would count as waiting.

  @Override
  public CompletableFuture<T> orTimeout(long timeout, TimeUnit unit) {
    return settleBy(new CompletableFuture<T>().orTimeout(timeout, unit));
  }

  @Override
  public CompletableFuture<T> completeOnTimeout(T value, long timeout, TimeUnit unit) {
    return settleBy(new CompletableFuture<T>().completeOnTimeout(value, timeout, unit));
  }

  private CompletableFuture<T> settleBy(CompletableFuture<T> timer) {
    var unused = timer.handle(this::settle);
    addListener((value, failure) -> timer.complete(null));
    return this;
  }

  @Override
  public T join() {
    prepareToWait();
    return super.join();
  }

  @Override
  public T get() throws InterruptedException, ExecutionException {
    prepareToWait();
    return super.get();
  }

  @Override
  public T get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    prepareToWait();
    return super.get(timeout, unit);
  }

  private void prepareToWait() {
    if (!isDone()) {
      beforeWaiting();
    }
  }

  /**
   * Returns a stage that follows {@code stage}. The JDK skips the function of a stage that is
   * complete already, so the application gets this one to complete in its place.
   */
  private static <U> CompletableFuture<U> shield(CompletableFuture<U> stage) {
    return stage.isDone() ? stage : ((AbandonableFuture<U>) stage).follower();
  }

  private Stage<T> follower() {
    return (Stage<T>) super.copy();
  }

  @Override
  public <U> CompletableFuture<U> thenApply(Function<? super T, ? extends U> fn) {
    return shield(super.thenApply(fn));
  }

  @Override
  public <U> CompletableFuture<U> thenApplyAsync(Function<? super T, ? extends U> fn) {
    return thenApplyAsync(fn, defaultExecutor());
  }

  @Override
  public <U> CompletableFuture<U> thenApplyAsync(
      Function<? super T, ? extends U> fn, Executor executor) {
    return shield(super.thenApplyAsync(fn, executor));
  }

  @Override
  public CompletableFuture<Void> thenAccept(Consumer<? super T> action) {
    return shield(super.thenAccept(action));
  }

  @Override
  public CompletableFuture<Void> thenAcceptAsync(Consumer<? super T> action) {
    return thenAcceptAsync(action, defaultExecutor());
  }

  @Override
  public CompletableFuture<Void> thenAcceptAsync(Consumer<? super T> action, Executor executor) {
    return shield(super.thenAcceptAsync(action, executor));
  }

  @Override
  public <U> CompletableFuture<U> handle(BiFunction<? super T, Throwable, ? extends U> fn) {
    return shield(super.handle(fn));
  }

  @Override
  public <U> CompletableFuture<U> handleAsync(BiFunction<? super T, Throwable, ? extends U> fn) {
    return handleAsync(fn, defaultExecutor());
  }

  @Override
  public <U> CompletableFuture<U> handleAsync(
      BiFunction<? super T, Throwable, ? extends U> fn, Executor executor) {
    return shield(super.handleAsync(fn, executor));
  }

  @Override
  public CompletableFuture<T> whenComplete(BiConsumer<? super T, ? super Throwable> action) {
    return shield(super.whenComplete(action));
  }

  @Override
  public CompletableFuture<T> whenCompleteAsync(BiConsumer<? super T, ? super Throwable> action) {
    return whenCompleteAsync(action, defaultExecutor());
  }

  @Override
  public CompletableFuture<T> whenCompleteAsync(
      BiConsumer<? super T, ? super Throwable> action, Executor executor) {
    return shield(super.whenCompleteAsync(action, executor));
  }

  @Override
  public <U> CompletableFuture<U> thenCompose(
      Function<? super T, ? extends CompletionStage<U>> fn) {
    return compose(fn, linked -> super.thenCompose(linked));
  }

  @Override
  public <U> CompletableFuture<U> thenComposeAsync(
      Function<? super T, ? extends CompletionStage<U>> fn) {
    return thenComposeAsync(fn, defaultExecutor());
  }

  @Override
  public <U> CompletableFuture<U> thenComposeAsync(
      Function<? super T, ? extends CompletionStage<U>> fn, Executor executor) {
    return compose(fn, linked -> super.thenComposeAsync(linked, executor));
  }

  /** Chains {@code fn} so that abandoning the stage also abandons the future that it returned. */
  private <U> CompletableFuture<U> compose(
      Function<? super T, ? extends CompletionStage<U>> fn,
      Function<Function<T, CompletionStage<U>>, CompletableFuture<U>> chain) {
    CompletableFuture<Stage<?>> inner = new CompletableFuture<>();
    CompletableFuture<U> composed =
        chain.apply(
            value -> {
              CompletionStage<U> next = fn.apply(value);
              if (!(next instanceof AbandonableFuture<U> abandonable)) {
                return next;
              }
              Stage<U> follower = abandonable.follower();
              inner.complete(follower);
              return follower;
            });
    ((Stage<U>) composed).inner = inner;
    return shield(composed);
  }

  /** A dependent stage, which tells its source when it is abandoned. */
  private static final class Stage<T> extends AbandonableFuture<T> {
    private final AbandonableFuture<?> source;
    private final AtomicBoolean abandoned = new AtomicBoolean();
    private volatile @Nullable CompletableFuture<Stage<?>> inner;

    Stage(AbandonableFuture<?> source) {
      this.source = source;
    }

    @Override
    protected void beforeWaiting() {
      source.beforeWaiting();
    }

    @Override
    void onUnwanted() {
      if (!abandoned.getAndSet(true)) {
        source.onDependentAbandoned();
        CompletableFuture<Stage<?>> composed = inner;
        if (composed != null) {
          var unused = composed.thenAccept(Stage::onUnwanted);
        }
      }
    }

    // The JDK completes a stage without these three, so only the application calls them.

    @Override
    public boolean complete(T value) {
      return abandonIf(super.complete(value));
    }

    @Override
    public boolean completeExceptionally(Throwable cause) {
      return abandonIf(super.completeExceptionally(cause));
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
      return abandonIf(super.cancel(mayInterruptIfRunning));
    }

    private boolean abandonIf(boolean completed) {
      if (completed) {
        onUnwanted();
      }
      return completed;
    }
  }
}
