"""Received tensors that are not plain arrays of numbers. Each can be sent on as it came."""

from typing import Any

import numpy

from .._arrays import dtypes, strings, sub_byte, views
from .._arrays.dtypes import Array
from .._protocol import handles
from .._protocol.buffers import Incoming
from .._protocol.descriptors import ROW_MAJOR
from .._protocol.sections import DYNAMIC
from ..errors import HurrayError, UnsupportedError, about, quote, unsupported
from ..tensor import Tensor


class StringTensor(Tensor):
    """A list of str or of bytes. Its array has the bytes of their encoded form."""

    def __init__(self, name: str, array: Array, copied: bool, kind: str, count: int) -> None:
        super().__init__(dtypes.UINT8, array, copied, is_received=True)
        self.dtype, self.shape, self._subject = kind, (count,), f"tensor {quote(name)}"

    def strings(self) -> list[Any]:
        try:
            return strings.decode(self._open_array())
        except HurrayError as error:
            raise about(self._subject, error) from None

    def _numbers(self) -> Array:
        raise unsupported(f"{self._subject} is a list of {self.dtype}; use strings()")


class OpaqueTensor(Tensor):
    """A tensor that no array can show in place. Its array is its whole buffer.

    It fails when it is used, so that the tensors that came with it do not.
    """

    def __init__(self, name: str, tensor: Incoming, refusal: UnsupportedError) -> None:
        super().__init__(dtypes.UINT8, tensor.buffer, tensor.copied, is_received=True)
        self.descriptor = descriptor = tensor.descriptor
        self.dtype, self.shape = descriptor.element.name, descriptor.shape
        self.device = handles.DEVICES[descriptor.handle.device]
        self._subject = f"tensor {quote(name)}"
        self._refusal = str(about(self._subject, refusal)), refusal.number

    @property
    def data(self) -> memoryview:
        descriptor = self.descriptor
        if descriptor.layout != ROW_MAJOR or DYNAMIC in self.shape:
            raise UnsupportedError(*self._refusal)
        size = descriptor.element.byte_size(descriptor.span()[1])
        return self._open_array()[descriptor.byte_offset :][:size].data.toreadonly()

    def numpy(self) -> Array:
        descriptor, buffer = self.descriptor, self._open_array()
        element, (low, high) = descriptor.element, descriptor.span()
        if element.bits >= 8 or element.name == "bool":
            raise UnsupportedError(*self._refusal)
        try:
            views.check_shape(self.shape, dtypes.UINT8)
            before, start = element.byte_size(-low), descriptor.byte_offset
            used = buffer[start - before : start + element.byte_size(high)]
            elements = sub_byte.unpack(used, element.name)
        except HurrayError as error:
            raise about(self._subject, error) from None
        strides = views.strides_of(descriptor) if high else None
        first = 8 * before // element.bits
        return numpy.ndarray(self.shape, elements.dtype, elements.view("u1"), first, strides)

    def _open_array(self) -> Array:
        if self.device != "cpu":
            raise UnsupportedError(*self._refusal)
        return super()._open_array()

    def _numbers(self) -> Array:
        raise UnsupportedError(*self._refusal)
