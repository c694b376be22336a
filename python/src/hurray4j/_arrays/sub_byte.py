"""Elements of 2, 4 or 6 bits, which Hurray packs from the lowest bit of each byte upward."""

import math

import numpy

from .._protocol import element_types
from .._protocol.buffers import Bytes
from . import dtypes
from .dtypes import Array


def _layout(bits: int) -> tuple[int, int, numpy.dtype[numpy.unsignedinteger]]:
    """Returns how many elements fill how many whole bytes, and an integer that holds those."""
    common = math.lcm(bits, 8)
    return common // bits, common // 8, numpy.dtype("<u4" if bits == 6 else "u1")


def pack(array: Array, name: str) -> Bytes:
    """Takes an array that has a byte for each element."""
    bits = element_types.BY_NAME[name].bits
    count, size, word = _layout(bits)
    elements = array.view(numpy.uint8).reshape(-1)
    words = numpy.zeros(-(-array.size // count), word)
    for lane in range(count):
        part = (elements[lane::count] & (1 << bits) - 1).astype(word)
        words[: len(part)] |= part << lane * bits
    packed: Bytes = words.view(numpy.uint8).reshape(-1, word.itemsize)[:, :size].reshape(-1)
    return packed


def unpack(packed: Array, name: str) -> Array:
    """Returns all the elements that the bytes hold, read-only since they are a copy."""
    dtype, bits = dtypes.in_ml(name), element_types.BY_NAME[name].bits
    count, size, word = _layout(bits)
    groups = numpy.zeros((packed.size // size, word.itemsize), numpy.uint8)
    groups[:, :size] = packed.reshape(-1, size)
    elements = numpy.empty((len(groups), count), numpy.uint8)
    for lane in range(count):
        elements[:, lane] = groups.view(word)[:, 0] >> lane * bits & (1 << bits) - 1
    elements.flags.writeable = False
    return elements.reshape(-1).view(dtype)
