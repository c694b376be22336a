"""Lays a GPU array over a received buffer, as its descriptor says."""

import sys

import numpy

from .._cuda import driver, mappings
from .._cuda.buffers import GpuBuffer
from .._cuda.driver import Gpu
from .._memory.regions import address_of, private_bytes
from .._protocol.buffers import Incoming
from . import dtypes, views
from .dtypes import Array, DataType
from .gpu_arrays import GpuArray, row_major


def view(tensor: Incoming) -> tuple[GpuArray, bool]:
    """Returns the array, and whether the bytes have been copied on their way."""
    descriptor, lent = tensor.descriptor, tensor.on_gpu
    if not isinstance(lent, GpuBuffer):
        dtype, array, copied = views.view(tensor)
        return upload(default_gpu(), dtype, array), copied
    dtype = views.type_of(descriptor)
    start, strides = descriptor.byte_offset, descriptor.strides
    # The stride of a dimension of size 1 is never used, and so was not checked.
    strides = tuple(step if size > 1 else 1 for size, step in zip(descriptor.shape, strides))
    if dtype is dtypes.BOOL or start % dtype.carrier.itemsize or min(strides, default=0) < 0:
        # PyTorch has no packed bits, misaligned elements or negative strides.
        on_host = private_bytes(lent.size)
        lent.gpu.copy_now(address_of(on_host), lent.address, lent.size)
        return upload(lent.gpu, *views.view(tensor._replace(buffer=on_host))[:2]), True
    return GpuArray(lent, lent.address + start, dtype, descriptor.shape, strides), False


def default_gpu() -> Gpu:
    """Returns PyTorch's current device, or else the first."""
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    return driver.gpu(cuda.current_device() if cuda and cuda.is_initialized() else 0)


def private_buffer(gpu: Gpu, size: int) -> GpuBuffer:
    if size == 0:
        return GpuBuffer(gpu, 0, 0, None)
    mapping = mappings.private(gpu, size)
    return GpuBuffer(gpu, mapping.address, size, mapping)


def upload(gpu: Gpu, dtype: DataType, array: Array) -> GpuArray:
    packed = numpy.ascontiguousarray(array)
    buffer = private_buffer(gpu, array.nbytes)
    if array.nbytes:
        gpu.copy_now(buffer.address, address_of(packed), array.nbytes)
    return row_major(buffer, dtype, array.shape)
