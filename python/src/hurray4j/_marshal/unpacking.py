"""Makes tensors of what has arrived."""

from .._arrays import gpu_views, views
from .._protocol.buffers import Incoming
from ..cuda_tensor import CudaTensor
from ..errors import HurrayError, about, quote
from ..tensor import Tensor


def take_received(incoming: dict[str, Incoming]) -> dict[str, Tensor]:
    """Empties `incoming` into tensors. If one is refused, the error keeps none of them alive."""
    tensors: dict[str, Tensor] = {}
    try:
        for name in incoming:
            if incoming[name].descriptor.handle.device:
                tensors[name] = CudaTensor(*gpu_views.view(incoming[name]))
            else:
                tensors[name] = Tensor(*views.view(incoming[name]), True)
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
