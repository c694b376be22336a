"""Puts the user's arrays where a connection can send them from."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy

from .._arrays import dtypes, gpu_views, views
from .._arrays.dtypes import Array
from .._memory.host_memory import HostMemory
from .._memory.regions import address_of, private_bytes
from .._protocol import descriptors
from .._protocol.buffers import Outgoing
from .._protocol.descriptors import Descriptor
from ..errors import HurrayError, about, quote
from ..tensor import Tensor
from . import gpu_packing, sources

_Result = TypeVar("_Result")

# A tensor that is in its place already; or its descriptor, the array of its values, the type that
# they are sent as, and whether that array is a copy of ours.
Described = Outgoing | tuple[Descriptor, Array, numpy.dtype[Any], bool]


def allocate(
    memory: HostMemory, dtype: object, shape: Sequence[int], device: object, zeroed: bool
) -> Tensor:
    element = dtypes.named(dtype)
    shape = tuple(map(operator.index, shape))
    views.check_shape(shape, element)
    elements, shape = shape, element.shape_in_carriers(shape)
    if device != "cpu" and (gpu := gpu_views.gpu_named(device)):
        return gpu_packing.allocate(memory.gpu, gpu, element, shape, zeroed)
    size = math.prod(shape) * element.carrier.itemsize
    # Booleans are packed on their way, so the pool would save no copy.
    buffer = private_bytes(size, True) if element is dtypes.BOOL else memory.allocate(size, zeroed)
    array: Array = numpy.ndarray(shape, element.carrier, buffer)
    tensor = Tensor(element, array, copied=False, is_received=False)
    if size and element is not dtypes.BOOL:
        tensor._allocation = descriptors.row_major(element.name, elements), address_of(array)
    return tensor


def pack(memory: HostMemory | None, source: Any, stays_unchanged: bool = False) -> Outgoing:
    """Fixes the values of `source` in row-major order, in the pool if there is one.

    If it `stays_unchanged` until it has been written, a socket may read it where it is.
    """
    return place_described(memory, describe(memory, source), stays_unchanged)


def pack_all(
    memory: HostMemory | None, tensors: Mapping[str, Any], stays_unchanged: bool = False
) -> dict[str, Outgoing]:
    check_mapping(tensors)
    return for_each(pack, memory, tensors, stays_unchanged)


def for_each(
    step: Callable[..., _Result],
    memory: HostMemory | None,
    tensors: Mapping[str, Any],
    *arguments: object,
) -> dict[str, _Result]:
    """Applies one of this module's steps to each tensor, and names the tensor in an error."""
    results = {}
    for name, source in tensors.items():
        if type(name) is not str:
            check_text("a tensor's name", name)
        try:
            results[name] = step(memory, source, *arguments)
        except HurrayError as error:
            raise about(f"tensor {quote(name)}", error) from None
        except TypeError as error:
            raise TypeError(f"tensor {quote(name)}: {error}") from None
    return results


def describe(memory: HostMemory | None, source: Any) -> Described:
    if memory is not None and type(source) is Tensor:
        if source._allocation and (filled := memory.allocations.freeze(source._allocation[1])):
            return Outgoing(source._allocation[0], filled)
    elif memory is not None and type(source) is not numpy.ndarray and gpu_packing.is_on_gpu(source):
        return gpu_packing.pack(memory.gpu, source)
    found = sources.view(source)
    if isinstance(found, sources.Packed):
        return found.descriptor, found.buffer, found.buffer.dtype, False
    dtype, array = found
    shape = array.shape if dtype.lanes == 1 else dtype.shape_in_elements(array.shape)
    descriptor = descriptors.row_major(dtype.name, shape)
    if dtype is dtypes.BOOL:
        packed = numpy.packbits(array.reshape(-1), bitorder="little")
        return descriptor, packed, packed.dtype, True
    # An array that owns its data is no allocation, and finding an address takes long.
    if memory is not None and array.base is not None and memory.allocations.live and array.size:
        is_packed = _is_packed(array, dtype.carrier)
        if is_packed and (filled := memory.allocations.freeze(address_of(array))):
            return Outgoing(descriptor, filled)
    return descriptor, array, dtype.carrier, False


def place_described(
    memory: HostMemory | None, tensor: Described, stays_unchanged: bool
) -> Outgoing:
    if isinstance(tensor, Outgoing):
        return tensor
    descriptor, array, carrier, is_ours = tensor
    return place(memory, descriptor, array, carrier, stays_unchanged or is_ours, may_wait=True)


def place(
    memory: HostMemory | None,
    descriptor: Descriptor,
    array: Array,
    carrier: numpy.dtype[Any],
    stays_unchanged: bool,
    may_wait: bool = False,
) -> Outgoing:
    """Makes the elements of `array`, as `carrier`, the buffer of a tensor."""
    size = descriptor.handle.byte_size
    if size == 0:
        return Outgoing(descriptor, memoryview(b""))
    if memory is not None and (block := memory.take_block(size, may_wait)):
        numpy.ndarray(array.shape, carrier, block.segment.bytes, block.offset)[...] = array
        return Outgoing(descriptor, block)
    if stays_unchanged and _is_packed(array, carrier):
        return Outgoing(descriptor, array.reshape(-1).view(numpy.uint8).data)
    copy = private_bytes(size)
    numpy.ndarray(array.shape, carrier, copy)[...] = array
    return Outgoing(descriptor, copy.data)


def _is_packed(array: Array, carrier: numpy.dtype[Any]) -> bool:
    return array.flags.c_contiguous and array.dtype == carrier


def check_mapping(tensors: object) -> None:
    if not isinstance(tensors, (dict, Mapping)):
        raise TypeError(f"tensors must be a mapping from names, not {type(tensors).__name__}")


def check_text(subject: str, value: object) -> None:
    if not isinstance(value, str):
        raise TypeError(f"{subject} must be a str, not {type(value).__name__}")
