"""Copies into GPU memory that is PyTorch's own, so that all its rules for streams hold."""

from typing import Any

import numpy

from .._cuda import driver, streams
from .._cuda.buffers import GpuBuffer
from .._cuda.driver import Gpu
from .._cuda.reaper import REAPER
from .._memory.loans import loan_of
from .._memory.pinned import pinned_segments
from .._memory.regions import address_of
from ..errors import unsupported
from .dtypes import Array, DataType
from .gpu_arrays import GpuArray, row_major_strides

# The driver stages less than this from pageable memory just as quickly.
_SMALLEST_PINNED_UPLOAD = 64 << 10


def start_cuda(torch: Any) -> None:
    if streams.torch_cuda() is None:
        if not torch.cuda.is_available():
            raise unsupported(f"PyTorch {torch.__version__} has no CUDA", "DEVICE_UNAVAILABLE")
        torch.cuda.init()


def copy(torch: Any, array: GpuArray) -> GpuArray:
    """Enqueues a copy with the same strides on the current stream."""
    source, gpu, size = array.buffer, array.buffer.gpu, array.span_bytes
    current = streams.torch_stream(gpu)
    stream = streams.handle_now(current)
    with gpu.current():
        # A graph would repeat the copy after the lease had ended.
        streams.refuse_capture(gpu, stream)
        tensor = _empty(torch, gpu, array.dtype, array.shape, array.strides)
        if size:
            streams.order(gpu, stream, source.pending_writes)
            _copy_and_keep(gpu, tensor.data_ptr(), array.address, size, stream, source)
    return adopt(tensor, gpu, array.dtype, current)


def adopt(tensor: Any, gpu: Gpu, dtype: DataType, stream: Any) -> GpuArray:
    """Takes a tensor that was made on `stream`. It becomes the owner of the array's buffer."""
    buffer = GpuBuffer(gpu, tensor.data_ptr(), 0, tensor)
    buffer.is_pytorchs = True
    buffer.use_on(streams.handle_to_keep(stream))
    return GpuArray(buffer, buffer.address, dtype, tuple(tensor.shape), tuple(tensor.stride()))


def upload(torch: Any, device: Any, dtype: DataType, array: Array) -> Any:
    """Enqueues an upload on the current stream. It waits only if the bytes are pageable."""
    start_cuda(torch)
    index = torch.device(device).index
    gpu = driver.gpu(torch.cuda.current_device() if index is None else index)
    if not (array.flags.c_contiguous or array.flags.f_contiguous):
        array = numpy.ascontiguousarray(array)
    strides = row_major_strides(array.shape)
    if not array.flags.c_contiguous:
        strides = tuple(step // array.itemsize for step in array.strides)
    stream, address = streams.handle_now(streams.torch_stream(gpu)), address_of(array)
    with gpu.current():
        streams.refuse_capture(gpu, stream)
        tensor = _empty(torch, gpu, dtype, array.shape, strides)
        loan = loan_of(array) if array.nbytes >= _SMALLEST_PINNED_UPLOAD else None
        pinned = None if loan is None else pinned_segments().locate(gpu, loan, address)
        if pinned is not None:
            _copy_and_keep(gpu, tensor.data_ptr(), pinned[1], array.nbytes, stream, (pinned, array))
        elif array.nbytes:
            driver.call("cuMemcpyAsync", tensor.data_ptr(), address, array.nbytes, stream)
            driver.call("cuStreamSynchronize", stream)
    return tensor


def _empty(
    torch: Any, gpu: Gpu, dtype: DataType, shape: tuple[int, ...], strides: tuple[int, ...]
) -> Any:
    device = torch.device("cuda", gpu.ordinal)
    return torch.empty_strided(shape, strides, dtype=dtype.in_torch(torch), device=device)


def _copy_and_keep(
    gpu: Gpu, target: int, source: int, size: int, stream: int, kept: object
) -> None:
    REAPER.start()
    driver.call("cuMemcpyAsync", target, source, size, stream)
    REAPER.keep(kept, gpu, event=gpu.record(stream))
