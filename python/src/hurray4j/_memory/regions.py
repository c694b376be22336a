"""Arrays over memory that another object owns."""

from typing import Any

import numpy

from .._protocol.buffers import Bytes
from ..errors import refusal
from .budget import Charge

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
