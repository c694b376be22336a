package io.hurray4j.transport.internal.connection;

import io.hurray4j.runtime.DeviceBuffer;
import io.hurray4j.runtime.DeviceContext;
import io.hurray4j.runtime.interop.DeviceCopier;
import io.hurray4j.runtime.interop.DeviceLoan;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Where one connection calls its devices: a thread that it has only while it needs one, and a queue
 * on each device. Neither is shared, so a transfer waits for no other connection's, and for none of
 * the application's streams. Usable from any thread.
 */
public final class Staging {
  /** How much of a buffer is copied at a time, while the chunks beside it cross the socket. */
  public static final int CHUNK_BYTES = 2 << 20;

  private final Map<DeviceContext, DeviceCopier> copiers = new ConcurrentHashMap<>();
  private @Nullable ThreadPoolExecutor thread;
  private boolean ended;

  /** Runs {@code work} after all that was given here before. */
  public synchronized void run(Runnable work) {
    if (thread == null) {
      thread = Workers.newPool("staging", 1, new LinkedBlockingQueue<>());
    }
    Workers.runOn(thread, work);
  }

  /** Returns the copier for a context that the application opened. */
  public synchronized DeviceCopier copier(DeviceContext context) {
    DeviceCopier copier = copiers.computeIfAbsent(context, DeviceCopier::on);
    if (ended) {
      run(copier::close);
    }
    return copier;
  }

  /** Fills {@code target}, which is new, and returns it; or closes it and throws. It blocks. */
  public DeviceBuffer copy(DeviceBuffer source, DeviceBuffer target) {
    DeviceLoan loan = null;
    try {
      loan = DeviceLoan.of(source, Runnable::run);
      copier(loan.context()).copy(loan, target);
      return target;
    } catch (RuntimeException | Error failure) {
      target.close();
      throw failure;
    } finally {
      if (loan != null) {
        loan.release();
      }
    }
  }

  synchronized void end() {
    ended = true;
    copiers.values().forEach(copier -> run(copier::close));
    if (thread != null) {
      thread.setKeepAliveTime(1, TimeUnit.MILLISECONDS);
    }
  }
}
