"""Gives GPU arrays to other libraries, and takes theirs: DLPack and `__cuda_array_interface__`.

As on the host, NumPy makes each capsule that we give out, so that no deleter is ours. Its array
lies over a few bytes of the host's, and we rewrite the address, the device and the strides.
"""

import ctypes
from typing import Any

import numpy

from .._cuda import driver
from .._cuda.buffers import GpuBuffer
from .._cuda.streams import stream_named
from .._memory.regions import Region
from ..errors import unsupported
from . import dlpack, dtypes
from .dtypes import DataType
from .gpu_arrays import GpuArray, row_major_strides

DLPACK_CUDA = 2
_READ_ONLY, _IS_COPIED = 1, 2
# In a versioned capsule the flags come just before the DLTensor.
_FLAGS_BYTES = 8
_PLACEHOLDER = ctypes.create_string_buffer(16)


def to_capsule(
    array: GpuArray, dtype: DataType, max_version: Any = None, is_copy: bool = False
) -> object:
    """Returns a capsule that keeps the array's buffer alive, and says that it holds `dtype`."""
    base = Region(ctypes.addressof(_PLACEHOLDER), len(_PLACEHOLDER), array.buffer).as_array()
    rank = len(array.shape)
    stand_in: Any = numpy.ndarray(array.shape, dtype.carrier, base, 0, (0,) * rank)
    options = dlpack.version_option(max_version)
    capsule = dlpack.export(stand_in, dtype, options)
    tensor = dlpack.fields_of(capsule)
    tensor.data, tensor.byte_offset = array.address, 0
    tensor.device_type, tensor.device_id = DLPACK_CUDA, array.buffer.gpu.ordinal
    # NumPy leaves out the strides only of what has at most one element.
    for dimension in range(rank if tensor.strides else 0):
        tensor.strides[dimension] = array.strides[dimension]
    if options:
        flags = ctypes.c_uint64.from_address(ctypes.addressof(tensor) - _FLAGS_BYTES)
        flags.value |= _READ_ONLY * array.buffer.is_read_only | _IS_COPIED * is_copy
    return capsule


def to_interface(array: GpuArray) -> dict[str, Any]:
    """It never says read-only, which PyTorch would reject, and names no stream to wait for."""
    width = array.dtype.carrier.itemsize
    return {
        "version": 3,
        "shape": array.shape,
        "typestr": array.dtype.carrier.str,
        "data": (array.address, False),
        "strides": None if array.is_row_major else tuple(width * s for s in array.strides),
        "stream": None,
    }


def from_capsule(source: Any) -> tuple[GpuArray, int]:
    """Returns another library's array, and the stream on which it may be read."""
    gpu = driver.gpu(int(source.__dlpack_device__()[1]))
    stream = driver.BorrowedStream(gpu)
    try:
        capsule = source.__dlpack__(stream=stream.handle)
    except BufferError as failure:
        raise unsupported(f"the array cannot be exported by DLPack: {failure}") from None
    tensor = dlpack.fields_of(capsule)
    dtype = tensor.data_type()
    shape = tuple(tensor.shape[: tensor.ndim]) if tensor.ndim else ()
    has_strides = tensor.ndim and tensor.strides
    strides = tuple(tensor.strides[: tensor.ndim]) if has_strides else row_major_strides(shape)
    address = tensor.data + tensor.byte_offset
    buffer = GpuBuffer(gpu, address, 0, (capsule, stream))
    return GpuArray(buffer, address, dtype, shape, strides), stream.handle


def from_interface(source: Any) -> tuple[GpuArray, int]:
    """Returns another library's array, and the stream on which it may be read."""
    interface = source.__cuda_array_interface__
    if interface.get("mask") is not None:
        raise unsupported("a masked array would lose its mask")
    element = numpy.dtype(interface["typestr"])
    if not element.isnative:
        raise dtypes.no_such_type(element)
    dtype, shape = dtypes.of_numpy(element), tuple(interface["shape"])
    strides = row_major_strides(shape)
    if interface.get("strides") is not None:
        if any(step % element.itemsize for step in interface["strides"]):
            raise unsupported("its strides are not whole elements", "LAYOUT_UNAVAILABLE")
        strides = tuple(step // element.itemsize for step in interface["strides"])
    address = interface["data"][0]
    gpu = driver.gpu(0) if 0 in shape else driver.gpu_at(address)
    array = GpuArray(GpuBuffer(gpu, address, 0, source), address, dtype, shape, strides)
    return array, stream_named(interface.get("stream"))
