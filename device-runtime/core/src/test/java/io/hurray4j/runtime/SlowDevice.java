package io.hurray4j.runtime;

import io.hurray4j.codec.DeviceTag;
import io.hurray4j.runtime.internal.cpu.CpuDriver;
import io.hurray4j.runtime.spi.Backend;
import io.hurray4j.runtime.spi.Driver;
import io.hurray4j.runtime.spi.Fence;
import io.hurray4j.runtime.spi.Memory;
import io.hurray4j.runtime.spi.Queue;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The CPU's memory behind a driver that runs work only when it is waited for, and that can stop a
 * thread in any call of a queue.
 */
@SuppressWarnings("ReferenceEquality") // A proxy is equal only to itself.
final class SlowDevice implements Backend {
  /** Where one thread has been stopped. */
  record Stop(CompletableFuture<Void> reached, CompletableFuture<Void> resumed) {
    void resume() {
      resumed.complete(null);
    }
  }

  final AtomicLong freeBytes = new AtomicLong(Long.MAX_VALUE);
  private final CpuDriver cpu = new CpuDriver();
  private final Map<String, Stop> stops = new ConcurrentHashMap<>();
  private final Driver driver =
      proxy(
          Driver.class,
          (self, method, arguments) ->
              switch (method.getName()) {
                case "newQueue" -> new LazyQueue().asQueue();
                case "allocate" -> charge((Memory) method.invoke(cpu, arguments));
                case "equals" -> self == arguments[0];
                default -> method.invoke(cpu, arguments);
              });

  @Override
  public DeviceTag tag() {
    return DeviceTag.OPENCL;
  }

  @Override
  public List<Driver> load() {
    return List.of(driver);
  }

  DeviceContext open() {
    return Device.all(this).getFirst().open();
  }

  /** Stops the next thread that calls this method of a queue, before the call has any effect. */
  Stop stopAt(String method) {
    Stop stop = new Stop(new CompletableFuture<>(), new CompletableFuture<>());
    stops.put(method, stop);
    return stop;
  }

  private Memory charge(Memory memory) {
    if (freeBytes.addAndGet(-memory.byteSize()) < 0) {
      freeBytes.addAndGet(memory.byteSize());
      memory.free();
      throw new NoRoomException("the device is full");
    }
    return proxy(
        Memory.class,
        (self, method, arguments) -> {
          freeBytes.addAndGet(method.getName().equals("free") ? memory.byteSize() : 0);
          return method.invoke(memory, arguments);
        });
  }

  private static <T> T proxy(Class<T> type, InvocationHandler handler) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }

  private final class LazyQueue {
    private final Queue real = cpu.newQueue();
    private final List<Callable<?>> work = new ArrayList<>();
    private int done;

    Queue asQueue() {
      return proxy(
          Queue.class,
          (self, method, arguments) -> {
            Stop stop = stops.remove(method.getName());
            if (stop != null) {
              stop.reached.complete(null);
              stop.resumed.join();
            }
            switch (method.getName()) {
              case "record" -> {
                return new Point(size());
              }
              case "synchronize" -> runUpTo(size());
              case "close" -> real.close();
              case "waitFor" -> add(Executors.callable(((Fence) arguments[0])::synchronize));
              default -> add(() -> method.invoke(real, arguments));
            }
            return null;
          });
    }

    private synchronized void add(Callable<?> operation) {
      work.add(operation);
    }

    private synchronized int size() {
      return work.size();
    }

    private synchronized void runUpTo(int count) {
      try {
        while (done < count) {
          work.get(done++).call();
          real.synchronize();
        }
      } catch (Exception e) {
        throw new AssertionError(e);
      }
    }

    private final class Point implements Fence {
      private final int count;

      Point(int count) {
        this.count = count;
      }

      @Override
      public boolean isDone() {
        synchronized (LazyQueue.this) {
          return done >= count;
        }
      }

      @Override
      public void synchronize() {
        runUpTo(count);
      }

      @Override
      public void close() {}
    }
  }
}
