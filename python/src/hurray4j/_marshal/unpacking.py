"""Makes tensors of what has arrived."""

from .._arrays import dtypes, gpu_views, strings, views
from .._protocol.buffers import Incoming
from .._protocol.descriptors import ROW_MAJOR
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


def _tensor(name: str, tensor: Incoming) -> Tensor:
    descriptor = tensor.descriptor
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
