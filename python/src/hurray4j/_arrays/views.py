"""Lays an array over a received buffer, as its descriptor says."""

import math
import sys

import numpy

from .._protocol.buffers import Incoming
from .._protocol.descriptors import ROW_MAJOR, Descriptor
from .._protocol.sections import DYNAMIC
from ..errors import unsupported
from . import dtypes
from .dtypes import Array, DataType

_MAX_RANK = 32 if numpy.__version__.startswith("1.") else 64


def check_shape(shape: tuple[int, ...], dtype: DataType) -> None:
    """Refuses a shape that no NumPy array can have."""
    if len(shape) > _MAX_RANK:
        raise unsupported(f"the rank is {len(shape)}; this NumPy allows {_MAX_RANK}")
    if DYNAMIC in shape:
        raise unsupported(f"dimension {shape.index(DYNAMIC)} of the shape is dynamic")
    size = math.prod(filter(None, shape)) * dtype.carrier.itemsize
    if size > sys.maxsize or min(shape, default=0) < 0:
        raise unsupported(f"no array of {dtype.name} can have the shape {shape}")


def plain_type(descriptor: Descriptor) -> DataType | None:
    """Returns the type of a tensor whose elements simply lie in order, or None for any other."""
    dtype = dtypes.BY_NAME.get(descriptor.element.name)
    if dtype is None or dtype is dtypes.BOOL or dtype.lanes > 1 or 0 in descriptor.shape:
        return None
    check_shape(descriptor.shape, dtype)
    return dtype if descriptor.layout == ROW_MAJOR and not descriptor.byte_offset else None


def type_of(descriptor: Descriptor) -> DataType:
    """Returns the element type, or refuses a tensor that no array can show."""
    dtype = dtypes.BY_NAME.get(descriptor.element.name)
    if dtype is None:
        name, is_narrow = descriptor.element.name, descriptor.element.bits < 8
        raise unsupported(f"PyTorch and DLPack have no {name}; use {'numpy() or ' * is_narrow}data")
    check_shape(descriptor.shape, dtype)
    if dtype.lanes > 1 and descriptor.layout != ROW_MAJOR:
        raise unsupported(f"{dtype.name} is held in pairs, and so only row-major; use numpy()")
    return dtype


def strides_of(descriptor: Descriptor) -> tuple[int, ...]:
    """Returns strides in elements. That of a dimension of size 1 is never used, and so was not
    checked; but PyTorch tells its memory formats by it, so one that is plausible is kept."""
    most = 8 * descriptor.handle.byte_size
    steps = zip(descriptor.shape, descriptor.strides)
    return tuple(step if size > 1 or 0 <= step <= most else 0 for size, step in steps)


def view(tensor: Incoming) -> tuple[DataType, Array, bool]:
    """Returns the type, the array, and whether the bytes have been copied on their way."""
    descriptor, buffer, copied, _ = tensor
    dtype = type_of(descriptor)
    shape, start = dtype.shape_in_carriers(descriptor.shape), descriptor.byte_offset
    width = dtype.carrier.itemsize
    if 0 in shape:
        return dtype, numpy.empty(shape, dtype.carrier), copied
    if dtype is dtypes.BOOL or start % width:
        before, after = (descriptor.element.byte_size(abs(end)) for end in descriptor.span())
        used = buffer[start - before : start + after]
        if dtype is dtypes.BOOL:
            buffer, start = numpy.unpackbits(used, bitorder="little"), 8 * before
        else:
            # PyTorch's kernels may crash on elements that are not aligned.
            buffer, start, copied = used.copy(), before, True
    strides = None
    if descriptor.layout != ROW_MAJOR:
        strides = [step * width for step in strides_of(descriptor)]
    return dtype, numpy.ndarray(shape, dtype.carrier, buffer, start, strides), copied
