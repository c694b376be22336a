"""Puts the user's arrays where a connection can send them from."""

import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy

from .._memory.host_memory import HostMemory
from .._memory.regions import address_of, private_bytes
from .._protocol import descriptors
from .._protocol.buffers import Outgoing
from .._protocol.descriptors import Descriptor
from ..errors import HurrayError, about, quote
from ..tensor import Tensor
from . import dtypes, sources, views
from .dtypes import Array


def allocate(memory: HostMemory, dtype: object, shape: Sequence[int], zeroed: bool) -> Tensor:
    element = dtypes.named(dtype)
    shape = tuple(map(operator.index, shape))
    views.check_shape(shape, element)
    size = math.prod(shape) * element.carrier.itemsize
    # Booleans are packed on their way, so the pool would save no copy.
    buffer = private_bytes(size, True) if element is dtypes.BOOL else memory.allocate(size, zeroed)
    array: Array = numpy.ndarray(shape, element.carrier, buffer)
    return Tensor(element, array, copied=False, is_received=False)


def pack(memory: HostMemory | None, source: Any, stays_unchanged: bool = False) -> Outgoing:
    """Fixes the values of `source` in row-major order, in the pool if there is one.

    If it `stays_unchanged` until it has been written, a socket may read it where it is.
    """
    dtype, array = sources.view(source)
    descriptor = descriptors.row_major(dtype.name, array.shape)
    if dtype is dtypes.BOOL:
        packed = numpy.packbits(array.reshape(-1), bitorder="little")
        return place(memory, descriptor, packed, packed.dtype, stays_unchanged=True)
    return place(memory, descriptor, array, dtype.carrier, stays_unchanged)


def pack_all(
    memory: HostMemory | None, tensors: Mapping[str, Any], stays_unchanged: bool = False
) -> dict[str, Outgoing]:
    check_mapping(tensors)
    packed = {}
    for name, source in tensors.items():
        check_text("a tensor's name", name)
        try:
            packed[name] = pack(memory, source, stays_unchanged)
        except HurrayError as error:
            raise about(f"tensor {quote(name)}", error) from None
        except TypeError as error:
            raise TypeError(f"tensor {quote(name)}: {error}") from None
    return packed


def place(
    memory: HostMemory | None,
    descriptor: Descriptor,
    array: Array,
    carrier: numpy.dtype[Any],
    stays_unchanged: bool,
) -> Outgoing:
    """Makes the elements of `array`, as `carrier`, the buffer of a tensor."""
    size = descriptor.handle.byte_size
    if size == 0:
        return Outgoing(descriptor, memoryview(b""))
    is_packed = array.flags.c_contiguous and array.dtype == carrier
    if memory is not None:
        if memory.allocations and is_packed:
            if filled := memory.allocations.freeze(address_of(array)):
                return Outgoing(descriptor, filled)
        if block := memory.take_block(size):
            numpy.ndarray(array.shape, carrier, block.segment.bytes, block.offset)[...] = array
            return Outgoing(descriptor, block)
    if is_packed and stays_unchanged:
        return Outgoing(descriptor, array.reshape(-1).view(numpy.uint8).data)
    copy = private_bytes(size)
    numpy.ndarray(array.shape, carrier, copy)[...] = array
    return Outgoing(descriptor, copy.data)


def check_mapping(tensors: object) -> None:
    if not isinstance(tensors, (dict, Mapping)):
        raise TypeError(f"tensors must be a mapping from names, not {type(tensors).__name__}")


def check_text(subject: str, value: object) -> None:
    if not isinstance(value, str):
        raise TypeError(f"{subject} must be a str, not {type(value).__name__}")
