"""Lays a GPU array over a received buffer, as its descriptor says, and copies GPU arrays."""

import sys

import numpy

from .._cuda import driver
from .._cuda.buffers import GpuBuffer, private_buffer
from .._cuda.driver import Gpu
from .._cuda.streams import torch_cuda, torch_stream
from .._memory.regions import address_of, private_bytes
from .._protocol.buffers import Incoming
from .._protocol.descriptors import ROW_MAJOR
from ..errors import refusal
from . import dtypes, torch_gpu, views
from .dtypes import Array, DataType
from .gpu_arrays import GpuArray, row_major, row_major_strides


def view(tensor: Incoming) -> tuple[GpuArray, bool]:
    """Returns the array, and whether the bytes have been copied on their way."""
    descriptor, lent = tensor.descriptor, tensor.on_gpu
    if not isinstance(lent, GpuBuffer):
        dtype, array, copied = views.view(tensor)
        return upload(default_gpu(), dtype, array), copied
    dtype = views.type_of(descriptor)
    shape, start = dtype.shape_in_carriers(descriptor.shape), descriptor.byte_offset
    is_row_major = descriptor.layout == ROW_MAJOR
    strides = row_major_strides(shape) if is_row_major else views.strides_of(descriptor)
    if dtype is dtypes.BOOL or start % dtype.carrier.itemsize or min(strides, default=0) < 0:
        # PyTorch has no packed bits, misaligned elements or negative strides.
        on_host = private_bytes(lent.size)
        lent.gpu.copy_now(address_of(on_host), lent.address, lent.size)
        return upload(lent.gpu, *views.view(tensor._replace(buffer=on_host))[:2]), True
    return GpuArray(lent, lent.address + start, dtype, shape, strides), False


def default_gpu() -> Gpu:
    """Returns PyTorch's current device on this thread, or else the first."""
    cuda = torch_cuda()
    return driver.gpu(cuda.current_device() if cuda else 0)


def gpu_named(device: object) -> Gpu | None:
    """Takes "cpu", for which it returns None, "cuda", "cuda:1", or such a PyTorch device."""
    kind, _, index = str(device).partition(":")
    if kind == "cpu" and not index:
        return None
    if kind != "cuda" or not (index.isdecimal() or not index):
        raise ValueError(f"the device is {str(device)!r}; it must be cpu, cuda or cuda:N")
    return driver.gpu(int(index)) if index else default_gpu()


def copy(array: GpuArray, gpu: Gpu) -> GpuArray:
    """Returns a finished copy with the same strides, in memory of this process."""
    source, size = array.buffer, array.span_bytes
    target = (source.private_buffer or private_buffer)(gpu, size)
    if size:
        source.await_writes()
        source.gpu.copy_now(target.address, array.address, size)
    return array._replace(buffer=target, address=target.address)


def download(array: GpuArray) -> Array:
    on_host, width = private_bytes(array.span_bytes), array.dtype.carrier.itemsize
    if on_host.size:
        array.buffer.await_writes()
        array.buffer.gpu.copy_now(address_of(on_host), array.address, on_host.size)
    strides = [step * width for step in array.strides] if on_host.size else None
    return numpy.ndarray(array.shape, array.dtype.carrier, on_host, 0, strides)


def upload(gpu: Gpu, dtype: DataType, array: Array) -> GpuArray:
    """Uses PyTorch's memory if that is at work, so that `torch()` needs no second copy."""
    packed = numpy.ascontiguousarray(array).reshape(array.shape)
    if torch_cuda():
        try:
            tensor = torch_gpu.upload(sys.modules["torch"], f"cuda:{gpu.ordinal}", dtype, packed)
        except RuntimeError as failure:
            raise refusal("NO_ROOM", f"PyTorch has no memory for it: {failure}") from None
        return torch_gpu.adopt(tensor, gpu, dtype, torch_stream(gpu))
    buffer = private_buffer(gpu, array.nbytes)
    if array.nbytes:
        gpu.copy_now(buffer.address, address_of(packed), array.nbytes)
    return row_major(buffer, dtype, array.shape)
