package io.hurray4j.runtime.cuda;

import static jcuda.driver.CUresult.CUDA_ERROR_NOT_READY;
import static jcuda.driver.JCudaDriver.cuEventQuery;
import static jcuda.driver.JCudaDriver.cuEventSynchronize;

import io.hurray4j.runtime.spi.Fence;
import jcuda.driver.CUevent;

/** One record of an event, which goes back to {@code home} when it is closed. */
record CudaFence(Context context, CUevent event, Events home) implements Fence {
  @Override
  public boolean isDone() {
    return context.ask("cuEventQuery", CUDA_ERROR_NOT_READY, () -> cuEventQuery(event));
  }

  @Override
  public void synchronize() {
    context.call("cuEventSynchronize", () -> cuEventSynchronize(event));
  }

  @Override
  public void close() {
    home.giveBack(event);
  }
}
