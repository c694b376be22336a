"""Puts GPU arrays where a connection can send them from."""

import math
import sys
from typing import Any

import numpy

from .._arrays import dtypes, gpu_exchange
from .._arrays.dtypes import DataType
from .._arrays.gpu_arrays import GpuArray, row_major
from .._cuda import driver, streams
from .._cuda.buffers import GpuBuffer, private_buffer
from .._cuda.driver import LEGACY_STREAM, Gpu
from .._memory.gpu_memory import GpuMemory
from .._memory.gpu_outgoing import OutgoingBlock
from .._memory.gpu_pool import GpuBlock, address_of_block
from .._memory.lent_segment import Block
from .._memory.regions import address_of, private_bytes
from .._protocol import descriptors, handles
from .._protocol.buffers import Outgoing
from ..cuda_tensor import CudaTensor
from ..errors import unsupported


def is_on_gpu(source: Any) -> bool:
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(source, torch.Tensor):
        return bool(source.is_cuda)
    if hasattr(source, "__dlpack_device__"):
        return int(source.__dlpack_device__()[0]) == gpu_exchange.DLPACK_CUDA
    return hasattr(source, "__cuda_array_interface__")


def allocate(
    memory: GpuMemory, gpu: Gpu, dtype: DataType, shape: tuple[int, ...], zeroed: bool
) -> CudaTensor:
    size = math.prod(shape) * dtype.carrier.itemsize
    # Booleans are packed on their way, so the pool would save no copy.
    block = None if dtype is dtypes.BOOL else memory.take_block(gpu, size)
    if block is None:
        buffer = private_buffer(gpu, size)
    else:
        buffer = memory.allocations[address_of_block(block)] = GpuBuffer(
            gpu, address_of_block(block), size, block
        )
    if size and (zeroed or block is None):
        gpu.zero_now(buffer.address, size)
    return CudaTensor(row_major(buffer, dtype, shape), copied=False, is_allocated=True)


def pack(memory: GpuMemory, source: Any) -> Outgoing:
    """Enqueues what fixes the values of `source`, after the work that is on its stream now."""
    array, stream = _view(source)
    gpu, size = array.buffer.gpu, array.byte_size
    shape = array.dtype.shape_in_elements(array.shape)
    descriptor = descriptors.row_major(array.dtype.name, shape, handles.CUDA)
    if size == 0:
        return Outgoing(descriptor, memoryview(b""))
    with gpu.current():
        streams.refuse_capture(gpu, stream)
        if array.is_row_major and (allocation := _allocation_of(memory, array)):
            streams.order(gpu, stream, allocation.pending_writes)
            assert isinstance(allocation.owner, Block)
            return Outgoing(descriptor, OutgoingBlock(allocation.owner, stream))
        streams.order(gpu, stream, array.buffer.pending_writes)
        block = None if array.dtype is dtypes.BOOL else memory.take_block(gpu, size)
        if block is not None:
            _copy(source, array, block, stream)
            return Outgoing(descriptor, OutgoingBlock(block, stream, array))
        return Outgoing(descriptor, _download(source, array, stream))


def _allocation_of(memory: GpuMemory, array: GpuArray) -> GpuBuffer | None:
    allocation = memory.allocations.get(array.address)
    is_whole = allocation is not None and allocation.size == array.byte_size
    is_packed = array.dtype is not dtypes.BOOL
    return allocation if is_whole and is_packed and memory.can_lend(array.buffer.gpu) else None


def _copy(source: Any, array: GpuArray, block: GpuBlock, stream: int) -> None:
    if array.is_row_major:
        driver.call(
            "cuMemcpyAsync", address_of_block(block), array.address, array.byte_size, stream
        )
    else:
        strided = _in_torch(source)
        buffer = GpuBuffer(array.buffer.gpu, address_of_block(block), array.byte_size, block)
        target = CudaTensor(
            row_major(buffer, array.dtype, array.shape), copied=False, is_allocated=True
        )
        target.torch().copy_(strided)


def _download(source: Any, array: GpuArray, stream: int) -> memoryview:
    if not array.is_row_major:
        array, stream = _view(_in_torch(source).contiguous())
    on_host = private_bytes(array.byte_size)
    driver.call("cuMemcpyAsync", address_of(on_host), array.address, on_host.size, stream)
    driver.call("cuStreamSynchronize", stream)
    if array.dtype is dtypes.BOOL:
        return numpy.packbits(on_host, bitorder="little").data
    return on_host.data


def _in_torch(source: Any) -> Any:
    """Returns a tensor that is not row-major as PyTorch's, since only that can reorder it."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(source, torch.Tensor):
        return source.detach()
    text = "the GPU array is not in row-major order; make it contiguous, or send it from PyTorch"
    raise unsupported(text, "LAYOUT_UNAVAILABLE")


def _view(source: Any) -> tuple[GpuArray, int]:
    """Returns an array that shows the values of `source` to work on the stream that it names."""
    if isinstance(source, CudaTensor):
        array = source._open_gpu_array()
        gpu, pending = array.buffer.gpu, array.buffer.pending_writes
        if not pending:
            return array, gpu.stream
        current = streams.torch_stream(gpu)
        return array, max(LEGACY_STREAM, *pending) if current is None else streams.handle_now(
            current
        )
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(source, torch.Tensor):
        return _view_torch(torch, source)
    if hasattr(source, "__dlpack__"):
        return gpu_exchange.from_capsule(source)
    return gpu_exchange.from_interface(source)


def _view_torch(torch: Any, source: Any) -> tuple[GpuArray, int]:
    dtype = dtypes.of_torch(source.dtype)
    if source.layout is not torch.strided or source.is_nested:
        layout = "nested" if source.is_nested else source.layout
        raise unsupported(f"the tensor's layout is {layout}; make it dense", "LAYOUT_UNAVAILABLE")
    plain = source.detach().resolve_conj().resolve_neg()
    try:
        address = plain.data_ptr()
    except RuntimeError as failure:
        raise unsupported(f"a {type(source).__name__} has no plain values: {failure}") from None
    if plain.numel() and not address:
        raise unsupported(f"a {type(source).__name__} has no plain values")
    gpu = driver.gpu(plain.device.index)
    buffer = GpuBuffer(gpu, address, 0, plain)
    array = GpuArray(buffer, address, dtype, tuple(plain.shape), tuple(plain.stride()))
    return array, streams.handle_now(torch.cuda.current_stream(gpu.ordinal))
