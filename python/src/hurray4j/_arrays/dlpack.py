"""DLPack, for the element types that NumPy lacks too.

NumPy makes and consumes every capsule, and we only rewrite the type code in it. A deleter of our
own would be a ctypes callback, which crashes when it runs during an exception or at exit.
"""

import ctypes
from typing import Any

import numpy

from ..errors import unsupported
from . import dtypes
from .dtypes import Array, DataType

CPU_DEVICE = 1, 0

# The CPU, and the page-locked host memory of CUDA and of ROCm.
_HOST_DEVICE_TYPES = 1, 3, 11
_UNSIGNED = 1
_HAS_VERSIONS = numpy.lib.NumpyVersion(numpy.__version__) >= "2.1.0"
# Where the DLTensor starts, in the struct that a capsule of each name points to.
_TENSOR_OFFSETS = {b"dltensor": 0, b"dltensor_versioned": 32}

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class DlTensor(ctypes.Structure):
    """DLPack's DLTensor."""

    _fields_ = [
        ("data", ctypes.c_uint64),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    ]

    def data_type(self) -> DataType:
        """Returns the element type, or refuses one that we do not have."""
        dtype = dtypes.BY_DLPACK.get((self.code, self.bits, self.lanes))
        if dtype is None:
            width = f"{self.lanes} x {self.bits} bits"
            raise dtypes.no_such_type(f"of DLPack code {self.code} and {width}")
        return dtype


class _Exported:
    """Hands NumPy a capsule that has been made already."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __dlpack__(self, **options: object) -> object:
        return self._capsule


def fields_of(capsule: object) -> DlTensor:
    name = _capsule_name(capsule)
    if name not in _TENSOR_OFFSETS:
        raise TypeError(f"__dlpack__ gave a capsule named {name!r}, which holds no tensor")
    return DlTensor.from_address(_capsule_pointer(capsule, name) + _TENSOR_OFFSETS[name])


def version_option(max_version: Any) -> dict[str, Any]:
    """Asks NumPy for a versioned capsule, if it makes them and the consumer reads them."""
    return {"max_version": max_version} if _HAS_VERSIONS and max_version and max_version[0] else {}


def export(array: Array, dtype: DataType, options: dict[str, Any]) -> object:
    """Returns a capsule over `array`, which has `dtype`'s carrier."""
    # NumPy before 1.25 exports no bool.
    capsule = (array.view(numpy.uint8) if dtype is dtypes.BOOL else array).__dlpack__(**options)
    fields = fields_of(capsule)
    fields.code, fields.bits, fields.lanes = (
        dtype.dlpack_code,
        fields.bits // dtype.lanes,
        dtype.lanes,
    )
    return capsule


def view(source: Any) -> tuple[DataType, Array]:
    """Returns the type of an object that has `__dlpack__`, and an array over its memory."""
    device_type = int(source.__dlpack_device__()[0]) if hasattr(source, "__dlpack_device__") else 1
    if device_type not in _HOST_DEVICE_TYPES:
        text = f"the array is on a device of DLPack type {device_type}; copy it to the CPU"
        raise unsupported(text, "DEVICE_UNAVAILABLE")
    try:
        capsule = _export_of(source)
    except BufferError as failure:
        raise unsupported(f"the array cannot be exported by DLPack: {failure}") from None
    fields = fields_of(capsule)
    dtype = fields.data_type()
    if dtype is dtypes.BOOL or not dtype.is_in_numpy:
        fields.code, fields.bits, fields.lanes = _UNSIGNED, fields.bits * fields.lanes, 1
    exported: Any = _Exported(capsule)
    return dtype, numpy.from_dlpack(exported).view(dtype.carrier)


def _export_of(source: Any) -> object:
    """Asks for a versioned capsule where NumPy reads one, since only that may be read-only."""
    if _HAS_VERSIONS:
        try:
            return source.__dlpack__(max_version=(1, 0))
        except TypeError:
            pass  # The source predates versions.
    return source.__dlpack__()
