"""Reads the values of whatever the user sends, without copying them where it can."""

import sys
from typing import Any, NamedTuple

import numpy

from .._arrays import dlpack, dtypes, strings, sub_byte
from .._arrays.dtypes import Array, DataType
from .._protocol import descriptors
from .._protocol.descriptors import Descriptor
from ..errors import unsupported
from ..tensor import Tensor
from .special_tensors import OpaqueTensor


class Packed(NamedTuple):
    """A tensor whose buffer is ready as it is."""

    descriptor: Descriptor
    buffer: Array


def view(source: Any) -> tuple[DataType, Array] | Packed:
    """Returns the element type of `source`, and an array that shows the same values."""
    if type(source) is numpy.ndarray:
        dtype = dtypes.in_numpy(source.dtype)
        return (dtype, source) if dtype else _view_other_type(source)
    if isinstance(source, OpaqueTensor):
        buffer = source._open_array()
        return Packed(source.descriptor.aligned_to(descriptors.PAGE_ALIGNMENT), buffer)
    if isinstance(source, Tensor):
        return source._type, source._open_array()
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(source, torch.Tensor):
        return _view_torch(torch, source)
    if isinstance(source, (list, tuple, str, bytes)):
        return dtypes.UINT8, strings.encode(
            source if isinstance(source, (list, tuple)) else [source]
        )
    if isinstance(source, (numpy.ndarray, numpy.generic, float, complex, bool)):
        if isinstance(source, numpy.ma.MaskedArray):
            raise unsupported("a masked array would lose its mask; send array.filled()")
        return view(numpy.asarray(source))
    if isinstance(source, int):
        if not -(1 << 63) <= source < 1 << 63:
            raise unsupported(
                f"an int is sent as int64, and this one has {source.bit_length()} bits"
            )
        return view(numpy.int64(source))
    if hasattr(source, "__dlpack__"):
        return dlpack.view(source)
    wanted = "a Tensor, an array of NumPy, PyTorch or DLPack, a number, or a list of str or bytes"
    raise TypeError(f"a tensor must be {wanted}, not {type(source).__name__}")


def _view_other_type(array: Array) -> tuple[DataType, Array] | Packed:
    """Takes an array of strings, or of a type of ml_dtypes."""
    kind = array.dtype.kind
    if kind in "USTO":
        if array.ndim != 1:
            text = f"an array of {array.dtype} is sent as a list, and its shape is {array.shape}"
            raise unsupported(text)
        try:
            return dtypes.UINT8, strings.encode(array.tolist(), False if kind == "S" else None)
        except TypeError:
            raise unsupported(f"the array of {array.dtype} is not all str or all bytes") from None
    name = dtypes.name_of_ml(array.dtype)
    if (dtype := dtypes.BY_NAME.get(name)) and dtype.lanes == 1:
        return dtype, array.view(dtype.carrier)
    return Packed(descriptors.row_major(name, array.shape), sub_byte.pack(array, name))


def _view_torch(torch: Any, source: Any) -> tuple[DataType, Array]:
    dtype = dtypes.of_torch(source.dtype)
    if not source.is_cpu:
        text = f"the tensor is on the device {source.device}; copy it to the CPU"
        raise unsupported(text, "DEVICE_UNAVAILABLE")
    if source.layout is not torch.strided or source.is_nested:
        layout = "nested" if source.is_nested else source.layout
        raise unsupported(f"the tensor's layout is {layout}; make it dense", "LAYOUT_UNAVAILABLE")
    try:
        if not dtype.is_in_numpy:
            source = source.detach().resolve_neg().view(getattr(torch, dtype.carrier.name))
        # Forcing detaches it, and applies a conjugation or a negation that PyTorch has put off.
        array = source.numpy(force=True)
    except (RuntimeError, TypeError) as failure:
        raise unsupported(f"a {type(source).__name__} has no plain values: {failure}") from None
    return dtype, array
