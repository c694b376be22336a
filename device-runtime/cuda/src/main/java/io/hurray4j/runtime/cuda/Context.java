package io.hurray4j.runtime.cuda;

import static jcuda.driver.CUresult.CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
import static jcuda.driver.CUresult.CUDA_SUCCESS;
import static jcuda.driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED;
import static jcuda.driver.JCudaDriver.cuCtxEnablePeerAccess;
import static jcuda.driver.JCudaDriver.cuCtxPopCurrent;
import static jcuda.driver.JCudaDriver.cuCtxPushCurrent;
import static jcuda.driver.JCudaDriver.cuDevicePrimaryCtxRetain;
import static jcuda.driver.JCudaDriver.cuThreadExchangeStreamCaptureMode;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.IntSupplier;
import jcuda.driver.CUcontext;
import org.jspecify.annotations.Nullable;

/**
 * Makes calls in a device's primary context, the one that other CUDA libraries use too. It is
 * retained at the first call and for good. Any thread may call, and keeps its own current context
 * and capture mode.
 */
final class Context {
  /**
   * A context is current on a thread of the operating system. A virtual thread may move to another
   * between two calls, and would hold its carrier while a call blocks, so these call for it.
   */
  private static final Executor PLATFORM_THREADS =
      Executors.newCachedThreadPool(
          Thread.ofPlatform()
              .name("hurray4j-cuda-", 0)
              .daemon()
              .inheritInheritableThreadLocals(false)
              .factory());

  private final Gpu gpu;
  private final String name;
  private volatile @Nullable CUcontext retained;

  Context(Gpu gpu) {
    this.gpu = gpu;
    this.name = gpu.name();
  }

  Gpu gpu() {
    return gpu;
  }

  /** Returns the device's name. */
  String name() {
    return name;
  }

  CUcontext handle() {
    CUcontext handle = retained;
    return handle != null ? handle : retain();
  }

  private synchronized CUcontext retain() {
    if (retained == null) {
      CUcontext handle = new CUcontext();
      check(
          "cuDevicePrimaryCtxRetain",
          Codes.of(() -> cuDevicePrimaryCtxRetain(handle, gpu.handle())));
      retained = handle;
    }
    return retained;
  }

  /** Makes a call, and throws unless it succeeds. */
  void call(String function, IntSupplier call) {
    check(function, code(call));
  }

  /** Makes a call that may also answer {@code other}, and returns whether it succeeded. */
  boolean ask(String function, int other, IntSupplier call) {
    int code = code(call);
    if (code != other) {
      check(function, code);
    }
    return code == CUDA_SUCCESS;
  }

  /**
   * Makes a call that creates something, and then runs {@code rest}. If anything fails once the
   * thing exists, {@code destroy} runs.
   */
  void create(String function, IntSupplier call, Runnable destroy, Runnable rest) {
    int[] code = {-1};
    try {
      call(function, () -> code[0] = call.getAsInt());
      rest.run();
    } catch (RuntimeException | Error e) {
      if (code[0] == CUDA_SUCCESS) {
        try {
          destroy.run();
        } catch (RuntimeException also) {
          e.addSuppressed(also);
        }
      }
      throw e;
    }
  }

  void create(String function, IntSupplier call, Runnable destroy) {
    create(function, call, destroy, () -> {});
  }

  /** Lets this device's kernels use all memory of {@code owner}. */
  void enableAccessTo(Context owner) {
    CUcontext peer = owner.handle();
    ask(
        "cuCtxEnablePeerAccess",
        CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED,
        () -> cuCtxEnablePeerAccess(peer, 0));
  }

  private void check(String function, int code) {
    Codes.checkOn(name, function, code);
  }

  private int code(IntSupplier call) {
    if (!Thread.currentThread().isVirtual()) {
      return whileCurrent(call);
    }
    try {
      return CompletableFuture.supplyAsync(() -> whileCurrent(call), PLATFORM_THREADS).join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  private int whileCurrent(IntSupplier call) {
    CUcontext handle = handle();
    check("cuCtxPushCurrent", Codes.of(() -> cuCtxPushCurrent(handle)));
    try {
      return whileRelaxed(call);
    } finally {
      check("cuCtxPopCurrent", Codes.of(() -> cuCtxPopCurrent(new CUcontext())));
    }
  }

  /**
   * In the default capture mode, a call that waits, queries or allocates breaks a graph that
   * another thread is capturing. We work only on our own streams, so none of our calls belongs in
   * one.
   */
  private int whileRelaxed(IntSupplier call) {
    int[] mode = {CU_STREAM_CAPTURE_MODE_RELAXED};
    exchangeCaptureMode(mode);
    try {
      return Codes.of(call);
    } finally {
      exchangeCaptureMode(mode);
    }
  }

  private void exchangeCaptureMode(int[] mode) {
    check(
        "cuThreadExchangeStreamCaptureMode",
        Codes.of(() -> cuThreadExchangeStreamCaptureMode(mode)));
  }
}
