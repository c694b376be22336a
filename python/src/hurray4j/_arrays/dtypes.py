"""The element types that Hurray shares with NumPy, ml_dtypes and PyTorch."""

import functools
import importlib
from typing import Any, NamedTuple

import numpy

from ..errors import UnsupportedError, unsupported

Array = numpy.ndarray[Any, numpy.dtype[Any]]

_INT, _UINT, _FLOAT, _BFLOAT, _COMPLEX, _BOOL = 0, 1, 2, 4, 5, 6


class DataType(NamedTuple):
    """`name` is Hurray's. NumPy holds the elements as `carrier`, which for a type that it lacks is
    an integer of the same width. Each carrier holds `lanes` elements of the last dimension."""

    name: str
    torch_name: str
    carrier: numpy.dtype[Any]
    dlpack_code: int
    is_in_numpy: bool = False
    lanes: int = 1

    def __reduce__(self) -> tuple[Any, ...]:
        """Types are compared by identity, so a copy is the same object."""
        return named, (self.name,)

    def shape_in_elements(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """Takes the shape of an array of carriers."""
        if self.lanes == 1:
            return shape
        return (*shape[:-1], shape[-1] * self.lanes) if shape else (self.lanes,)

    def shape_in_carriers(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        if self.lanes == 1:
            return shape
        if not shape or shape[-1] % self.lanes:
            text = f"{self.name} is held in pairs, and the shape {shape} has no even last dimension"
            raise unsupported(text)
        return (*shape[:-1], shape[-1] // self.lanes)

    def in_torch(self, torch: Any) -> Any:
        dtype = getattr(torch, self.torch_name, None)
        if dtype is None:
            raise unsupported(f"PyTorch {torch.__version__} has no type {self.torch_name}")
        return dtype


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
    DataType("float4_e2m1", "float4_e2m1fn_x2", numpy.dtype("uint8"), 17, lanes=2),
]
BY_NAME = {dtype.name: dtype for dtype in _TYPES}
BY_TORCH_NAME = {dtype.torch_name: dtype for dtype in _TYPES}
# By the code, the bits and the lanes.
BY_DLPACK = {(t.dlpack_code, 8 * t.carrier.itemsize // t.lanes, t.lanes): t for t in _TYPES}
BOOL, UINT8 = BY_NAME["bool"], BY_NAME["uint8"]

_BY_CARRIER = {dtype.carrier: dtype for dtype in _TYPES if dtype.is_in_numpy}
# Hurray's names, and those of ml_dtypes, which gives each element a byte or more.
_ML_NAMES = {
    **{name: name for name in ("bfloat16", "float8_e5m2", "int4", "uint4", "int2", "uint2")},
    **{name: name + "fn" for name in ("float8_e4m3", "float6_e2m3", "float6_e3m2", "float4_e2m1")},
    "float8_e8m0": "float8_e8m0fnu",
}
_BY_ML_NAME = {theirs: ours for ours, theirs in _ML_NAMES.items()}


def in_numpy(dtype: numpy.dtype[Any]) -> DataType | None:
    """Returns the type whose values an array of `dtype` has, in either byte order."""
    found = _BY_CARRIER.get(dtype)
    return _BY_CARRIER.get(dtype.newbyteorder()) if found is None and not dtype.isnative else found


def of_numpy(dtype: numpy.dtype[Any]) -> DataType:
    found = in_numpy(dtype)
    if found is None:
        raise no_such_type(dtype)
    return found


def name_of_ml(dtype: numpy.dtype[Any]) -> str:
    """Returns Hurray's name for a type of ml_dtypes, and refuses any other type."""
    if not dtype.type.__module__.startswith("ml_dtypes") or not dtype.isnative:
        raise no_such_type(dtype)
    if dtype.name == "float8_e4m3":
        text = "the float8_e4m3 of ml_dtypes has infinities; Hurray's is their float8_e4m3fn"
        raise unsupported(text)
    if dtype.name not in _BY_ML_NAME:
        raise unsupported(f"the type {dtype} of ml_dtypes is not one of {', '.join(_BY_ML_NAME)}")
    return _BY_ML_NAME[dtype.name]


def in_ml(name: str) -> numpy.dtype[Any]:
    """Returns the type of ml_dtypes that shows one which NumPy lacks."""
    if name not in _ML_NAMES:
        raise unsupported(f"Python has no arrays of {name}; use data")
    try:
        dtype: numpy.dtype[Any] = numpy.dtype(
            getattr(importlib.import_module("ml_dtypes"), _ML_NAMES[name])
        )
    except (ImportError, AttributeError):
        others = "torch(), DLPack or data" if name in BY_NAME else "data"
        text = f"NumPy has no type {name}; install ml_dtypes 0.5 or later, or use {others}"
        raise unsupported(text) from None
    return dtype


@functools.cache
def of_torch(dtype: object) -> DataType:
    found = BY_TORCH_NAME.get(str(dtype).removeprefix("torch."))
    if found is None:
        raise no_such_type(dtype)
    return found


def named(dtype: Any) -> DataType:
    """Takes a name such as "float32", or a type of NumPy, ml_dtypes or PyTorch."""
    if type(dtype).__module__ == "torch":
        return of_torch(dtype)
    if isinstance(dtype, str) and (found := BY_NAME.get(dtype) or BY_TORCH_NAME.get(dtype)):
        return found
    try:
        of_arrays = numpy.dtype(dtype) if dtype is not None else None
    except TypeError:
        of_arrays = None
    if of_arrays is None:
        raise no_such_type(getattr(dtype, "__name__", dtype))
    found = _BY_CARRIER.get(of_arrays) or BY_NAME.get(name_of_ml(of_arrays))
    if found is None:
        raise no_such_type(of_arrays)
    return found


def no_such_type(dtype: object) -> UnsupportedError:
    return unsupported(f"the element type {dtype} is not one of {', '.join(BY_NAME)}")
