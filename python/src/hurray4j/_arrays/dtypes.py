"""The element types that Hurray shares with NumPy and PyTorch."""

import functools
from typing import Any, NamedTuple

import numpy

from ..errors import UnsupportedError, unsupported

Array = numpy.ndarray[Any, numpy.dtype[Any]]

_INT, _UINT, _FLOAT, _BFLOAT, _COMPLEX, _BOOL = 0, 1, 2, 4, 5, 6


class DataType(NamedTuple):
    """`name` is Hurray's. NumPy holds the elements as `carrier`, which for a type that it lacks is
    an integer of the same width."""

    name: str
    torch_name: str
    carrier: numpy.dtype[Any]
    dlpack_code: int
    is_in_numpy: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        """Types are compared by identity, so a copy is the same object."""
        return named, (self.name,)


_IN_NUMPY = {
    **{f"int{bits}": _INT for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": _UINT for bits in (8, 16, 32, 64)},
    **{f"float{bits}": _FLOAT for bits in (16, 32, 64)},
    **{f"complex{bits}": _COMPLEX for bits in (64, 128)},
    "bool": _BOOL,
}
_TYPES = [
    *(DataType(name, name, numpy.dtype(name), code, True) for name, code in _IN_NUMPY.items()),
    DataType("bfloat16", "bfloat16", numpy.dtype("int16"), _BFLOAT),
    DataType("float8_e4m3", "float8_e4m3fn", numpy.dtype("uint8"), 10),
    DataType("float8_e5m2", "float8_e5m2", numpy.dtype("uint8"), 12),
    DataType("float8_e8m0", "float8_e8m0fnu", numpy.dtype("uint8"), 14),
]
BY_NAME = {dtype.name: dtype for dtype in _TYPES}
BY_TORCH_NAME = {dtype.torch_name: dtype for dtype in _TYPES}
BY_DLPACK = {(dtype.dlpack_code, 8 * dtype.carrier.itemsize): dtype for dtype in _TYPES}
BOOL = BY_NAME["bool"]

_BY_CARRIER = {dtype.carrier: dtype for dtype in _TYPES if dtype.is_in_numpy}


def of_numpy(dtype: numpy.dtype[Any]) -> DataType:
    """Returns the type whose values an array of `dtype` has, in either byte order."""
    found = _BY_CARRIER.get(dtype)
    if found is None and not dtype.isnative:
        found = _BY_CARRIER.get(dtype.newbyteorder())
    if found is None:
        raise no_such_type(dtype)
    return found


@functools.cache
def of_torch(dtype: object) -> DataType:
    found = BY_TORCH_NAME.get(str(dtype).removeprefix("torch."))
    if found is None:
        raise no_such_type(dtype)
    return found


def named(dtype: Any) -> DataType:
    """Takes a name such as "float32", a NumPy type or a PyTorch type."""
    if type(dtype).__module__ == "torch":
        return of_torch(dtype)
    if isinstance(dtype, str) and (found := BY_NAME.get(dtype) or BY_TORCH_NAME.get(dtype)):
        return found
    try:
        found = _BY_CARRIER.get(numpy.dtype(dtype)) if dtype is not None else None
    except TypeError:
        found = None
    if found is None:
        raise no_such_type(getattr(dtype, "__name__", dtype))
    return found


def no_such_type(dtype: object) -> UnsupportedError:
    return unsupported(f"the element type {dtype} is not one of {', '.join(BY_NAME)}")
