"""Reads the values of whatever the user sends, without copying them."""

import sys
from typing import Any

import numpy

from .._arrays import dlpack, dtypes
from .._arrays.dtypes import Array, DataType
from ..errors import unsupported
from ..tensor import Tensor


def view(source: Any) -> tuple[DataType, Array]:
    """Returns the element type of `source`, and an array that shows the same values."""
    if type(source) is numpy.ndarray:
        return dtypes.of_numpy(source.dtype), source
    if isinstance(source, Tensor):
        return source._type, source._open_array()
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(source, torch.Tensor):
        return _view_torch(torch, source)
    if isinstance(source, (numpy.ndarray, numpy.generic)):
        if isinstance(source, numpy.ma.MaskedArray):
            raise unsupported("a masked array would lose its mask; send array.filled()")
        return view(numpy.asarray(source))
    if hasattr(source, "__dlpack__"):
        return dlpack.view(source)
    wanted = "a Tensor, a NumPy array, a PyTorch tensor or an object with __dlpack__"
    raise TypeError(f"a tensor must be {wanted}, not {type(source).__name__}")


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
