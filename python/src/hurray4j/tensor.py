"""Tensors, alone and by name."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import numpy

from ._arrays import dlpack, dtypes, modules, sub_byte, torch_gpu
from ._arrays.dtypes import Array, DataType
from ._protocol.descriptors import Descriptor
from .errors import unsupported

if TYPE_CHECKING:
    import torch as pytorch

_Value = TypeVar("_Value")


class Tensor:
    """A tensor that was received or allocated. Any thread may use it.

    Its arrays all share its memory, and may be written: no other tensor and no peer sees the
    change. The memory is given back once the tensor has been closed or dropped, and every array
    made from it has gone too.

    `dtype` is Hurray's name for the element type, such as "float32"; or "str" or "bytes" for a list
    of those. `copied` tells whether a received tensor's bytes were copied, as they are when they
    come through the socket.
    """

    device: str = "cpu"
    # Whether PyTorch is known to take the array as it is.
    _is_plain = False
    # Of an open tensor from `allocate`: its descriptor and its address, which are slow to find.
    _allocation: tuple[Descriptor, int] | None = None

    def __init__(
        self, dtype: DataType, array: Array, copied: bool, is_received: bool, is_plain: bool = False
    ) -> None:
        self.dtype: str = dtype.name
        self.shape: tuple[int, ...] = (
            array.shape if dtype.lanes == 1 else dtype.shape_in_elements(array.shape)
        )
        self.copied: bool = copied
        self._type, self._is_received, self._is_plain = dtype, is_received, is_plain
        self._array: Array | None = array

    @property
    def data(self) -> memoryview:
        """The elements' bytes in row-major order, with one byte for each bool.

        They are read-only in a received tensor, and a copy if it came in another order.
        """
        data = numpy.ascontiguousarray(self._open_array()).reshape(-1).view(numpy.uint8).data
        return data.toreadonly() if self._is_received else data

    def numpy(self) -> Array:
        """Returns an array over the same memory. bfloat16 and the narrower types need ml_dtypes,
        and elements of less than a byte are unpacked into a read-only copy."""
        array, dtype = self._numbers(), self._type
        if dtype.is_in_numpy:
            return array.view()
        if dtype.lanes > 1:
            return sub_byte.unpack(array, dtype.name).reshape(self.shape)
        return array.view(dtypes.in_ml(dtype.name))

    def torch(self, device: Any = None, *, copy: bool | None = None) -> pytorch.Tensor:
        """Returns a PyTorch tensor over the same memory; or a copy, if a stride is negative.

        Given a CUDA `device`, it uploads on the current stream, straight from the sender's shared
        memory where it can. `copy=True` always copies, and `copy=False` raises rather than copy.
        """
        import torch

        array = self._array
        if device is copy is None and self._is_plain and array is not None:
            return torch.from_numpy(array)
        array, dtype = self._forward_array(), self._type.in_torch(torch)
        kind = "cpu" if device is None else torch.device(device).type
        if copy is False and (kind != "cpu" or array is not self._array):
            reason = "has a negative stride" if kind == "cpu" else f"is not on {device}"
            raise ValueError(f"the tensor {reason}, so PyTorch can only have a copy")
        if kind == "cuda" and not torch.version.hip:
            uploaded: pytorch.Tensor = torch_gpu.upload(torch, device, self._type, array)
            return uploaded
        tensor = torch.from_numpy(array.copy("K") if copy else array)
        tensor = tensor if self._type.is_in_numpy else tensor.view(dtype)
        return tensor if kind == "cpu" else tensor.to(device)

    def strings(self) -> list[Any]:
        """Returns the list of str, or of bytes, that was sent."""
        raise unsupported(f"the tensor holds numbers of {self.dtype}, and no strings")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        array = self.numpy()
        if dtype is None or array.dtype == dtype:
            return array.copy() if copy else array
        if copy is False:
            raise ValueError(f"a tensor of {self.dtype} cannot become {dtype} without a copy")
        converted: Array = array.astype(dtype)
        return converted

    def __dlpack__(self, **options: Any) -> Any:
        """Takes the array API's `stream`, `max_version`, `dl_device` and `copy`."""
        array = self._forward_array()
        if options.get("copy") is False and array is not self._array:
            raise BufferError("a tensor with a negative stride is exported only as a copy")
        given = {name: value for name, value in options.items() if value is not None}
        return dlpack.export(array, self._type, given)

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.CPU_DEVICE

    def close(self) -> None:
        """Gives up this object's hold on the memory. Arrays made from it stay valid."""
        self._allocation = self._array = None

    def __enter__(self) -> Tensor:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_allocation": None}  # A copy has memory of its own.

    def __repr__(self) -> str:
        state = ", closed" if self._array is None else ""
        return f"Tensor({self.dtype}, {self.shape}{state})"

    def _open_array(self) -> Array:
        array = self._array
        if array is None:
            raise ValueError("the tensor is closed")
        return array

    def _numbers(self) -> Array:
        """Returns the array, if its carriers are the tensor's elements."""
        return self._open_array()

    def _forward_array(self) -> Array:
        """PyTorch has no negative strides, and given some by DLPack may end the process."""
        array = self._numbers()
        return array.copy() if array.ndim and min(array.strides) < 0 else array


class NamedTensors(dict[str, _Value]):
    """A dict of tensors, with text `metadata` beside them. Closing it closes each Tensor.

    From `fetch_all`, `version` grows with each change under the prefix. Otherwise it is 0.
    """

    version: int = 0

    def __init__(
        self,
        tensors: Mapping[str, _Value] | Iterable[tuple[str, _Value]] = (),
        metadata: Mapping[str, str] | None = None,
    ) -> None:
        dict.__init__(self, tensors)
        self.metadata: dict[str, str] = dict(metadata) if metadata else {}

    def torch(self: NamedTensors[Tensor], prefix: str = "") -> dict[str, pytorch.Tensor]:
        """Returns a state dict over the same memory: the names with `prefix`, without it."""
        return {
            name[len(prefix) :]: tensor.torch()
            for name, tensor in self.items()
            if name.startswith(prefix)
        }

    def load_into(self: NamedTensors[Tensor], module: pytorch.nn.Module, prefix: str = "") -> None:
        """Makes the tensors of `torch(prefix)` the module's parameters and buffers, with no copy.

        They keep their types and their device, and tied parameters stay tied. It raises ValueError
        and changes nothing if any is missing, unexpected or of another shape, or if the module
        would keep a tensor on the meta device.
        """
        modules.assign(module, self.torch(prefix))

    def close(self) -> None:
        for tensor in self.values():
            if isinstance(tensor, Tensor):
                tensor.close()

    def __enter__(self) -> NamedTensors[_Value]:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
