"""Arrays over memory that another object owns."""

from ctypes import addressof, c_char
from typing import Any

import numpy

from .._protocol.buffers import Bytes
from ..errors import refusal
from .budget import Budget, Charge

_ALIGNMENT = 64


class Region:
    """The base object of an array. NumPy keeps it, and so its `owner`, alive as long as any view.

    Only that array may refer to a region. The collector cannot see into arrays, so it then never
    finalizes a region, or what it owns, while a view can still be reached.
    """

    __slots__ = ("__array_interface__", "owner", "__weakref__")

    def __init__(self, address: int, size: int, owner: object) -> None:
        self.owner = owner
        self.__array_interface__: dict[str, Any] = {
            "version": 3,
            "typestr": "|u1",
            "shape": (size,),
            "data": (address, False),
        }

    def as_array(self) -> Bytes:
        """It is called once, so that a checkpoint's thousands of regions stay small."""
        array = numpy.asarray(self)
        del self.__array_interface__
        return array


def address_of(array: "numpy.ndarray[Any, Any]") -> int:
    address: int = array.__array_interface__["data"][0]
    return address


def private_bytes(size: int, zeroed: bool = False, charge: Charge | None = None) -> Bytes:
    """Returns aligned memory of this process. The kernel backs a large one only as it is used."""
    try:
        storage = (numpy.zeros if zeroed else numpy.empty)(size + _ALIGNMENT, numpy.uint8)
    except (MemoryError, ValueError):
        raise refusal("NO_ROOM", f"cannot allocate {size} bytes") from None
    address = -(-address_of(storage) // _ALIGNMENT) * _ALIGNMENT
    return Region(address, size, (storage, charge)).as_array()


class _ChargedBytes(bytearray):
    __slots__ = ("charge",)
    charge: Charge


def private_copy(budget: Budget, data: memoryview, largest: int) -> tuple[bytearray, int]:
    """Copies a few pages, far sooner than `private_bytes` gives memory. It returns the copy's
    block, and the aligned offset in that. `largest` is the size of the largest buffer in `data`."""
    budget.check_size("the buffer", largest)
    size = len(data)
    charge = Charge(budget, size)
    block = _ChargedBytes(size + _ALIGNMENT)
    block.charge = charge
    start = -addressof(c_char.from_buffer(block)) % _ALIGNMENT
    memoryview(block)[start : start + size] = data
    return block, start


class PrivateLanding:
    """Collects a buffer's data frames, and charges for them as they arrive."""

    def __init__(self, budget: Budget, size: int) -> None:
        budget.check_size("the buffer", size)
        self._budget, self._charge = budget, Charge(budget)
        self._buffer = private_bytes(size, charge=self._charge)
        self._rest = self._buffer.data

    def append(self, chunk: memoryview) -> None:
        self._budget.take(self._charge, len(chunk))
        self._rest[: len(chunk)] = chunk
        self._rest = self._rest[len(chunk) :]

    def finish(self) -> Bytes:
        return self._buffer
