"""Makes tensors of what has arrived."""

import functools

from numpy import ndarray, uint8

from .._arrays import dtypes, gpu_views, strings, views
from .._arrays.dtypes import Array, DataType
from .._protocol.buffers import Bytes, Incoming
from .._protocol.descriptors import CACHED_BYTES, ROW_MAJOR, Descriptor
from .._protocol.inline import InlineTensors
from ..cuda_tensor import CudaTensor
from ..errors import HurrayError, UnsupportedError, about, quote
from ..tensor import Tensor
from .special_tensors import OpaqueTensor, StringTensor


def take_received(incoming: dict[str, Incoming]) -> dict[str, Tensor]:
    """Empties `incoming` into tensors. If one is refused, the error keeps none of them alive."""
    tensors: dict[str, Tensor] = {}
    try:
        for name in incoming:
            tensors[name] = _tensor(name, incoming[name])
        return tensors
    except HurrayError as error:
        tensors.clear()
        refused = about(f"tensor {quote(name)}", error)
    finally:
        incoming.clear()
    try:
        raise refused
    finally:
        del refused


def take_inline(arrived: InlineTensors) -> dict[str, Tensor]:
    """Returns tensors over the one block that an inline message's buffers have been copied to."""
    table, block, start = arrived
    if table.plan is None:
        table.plan = [(*slot, _plain_type(slot.descriptor)) for slot in table.slots]
    tensors = {}
    for name, descriptor, offset, dtype in table.plan:
        if dtype is not None:
            array: Array = ndarray(descriptor.shape, dtype.carrier, block, start + offset)
            tensors[name] = Tensor(dtype, array, True, True, dtype.is_in_numpy)
        else:
            buffer: Bytes = ndarray(descriptor.handle.byte_size, uint8, block, start + offset)
            tensors |= take_received({name: Incoming(descriptor, buffer, buffer.size > 0)})
    return tensors


def _plain_type(descriptor: Descriptor) -> DataType | None:
    """Returns the type of a tensor that is only numbers in order, whatever its bytes are."""
    if descriptor.handle.device or len(descriptor.shape) == strings.RANK:
        return None
    try:
        return views.plain_type(descriptor)
    except UnsupportedError:
        return None


_plain_type_cached = functools.lru_cache(maxsize=1024)(_plain_type)


def _tensor(name: str, tensor: Incoming) -> Tensor:
    descriptor, buffer, copied, _ = tensor
    if len(descriptor.encoded) <= CACHED_BYTES and (dtype := _plain_type_cached(descriptor)):
        array: Array = ndarray(descriptor.shape, dtype.carrier, buffer)
        return Tensor(dtype, array, copied, True, dtype.is_in_numpy)
    try:
        if descriptor.handle.device:
            return CudaTensor(*gpu_views.view(tensor))
        dtype, array, copied = views.view(tensor)
    except UnsupportedError as refusal:
        return OpaqueTensor(name, tensor, refusal)
    if array.ndim == strings.RANK and dtype is dtypes.UINT8 and descriptor.layout == ROW_MAJOR:
        if kind := strings.kind_of(array):
            return StringTensor(name, array, copied, *kind)
    return Tensor(dtype, array, copied, True)
