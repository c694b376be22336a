"""Other libraries' streams, and which of their handles may be kept."""

import sys
from collections.abc import Iterable
from typing import Any

from ..errors import unsupported
from .driver import ANY_STREAM, LEGACY_STREAM, Gpu

_PER_THREAD_STREAM = 2


def stream_named(handle: int | None) -> int:
    """Gives the legacy stream for each default stream. It is ordered with every thread's own."""
    return LEGACY_STREAM if not handle or handle == _PER_THREAD_STREAM else handle


def torch_cuda() -> Any:
    """Returns `torch.cuda` if PyTorch uses CUDA in this process, and else None."""
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    return cuda if cuda is not None and cuda.is_initialized() else None


def torch_stream(gpu: Gpu) -> Any:
    """Returns this thread's current stream in PyTorch, or None."""
    cuda = torch_cuda()
    return cuda and cuda.current_stream(gpu.ordinal)


def as_cuda_stream(stream: Any) -> Any:
    """Takes a `torch.Stream`, which does not tell its handle."""
    fields = {name: getattr(stream, name) for name in ("stream_id", "device_index", "device_type")}
    return stream if hasattr(stream, "cuda_stream") else sys.modules["torch"].cuda.Stream(**fields)


def handle_now(stream: Any) -> int:
    """Returns the handle of a stream of PyTorch's, for use before the user's code runs again."""
    return LEGACY_STREAM if stream is None else stream_named(stream.cuda_stream)


def handle_to_keep(stream: Any) -> int:
    """PyTorch never destroys its own streams. An `ExternalStream`, whose id is its handle, is the
    user's to destroy, so all that can be waited for later is the whole context."""
    handle = handle_now(stream)
    return ANY_STREAM if handle != LEGACY_STREAM and stream.stream_id == handle else handle


def order(gpu: Gpu, stream: int, earlier: Iterable[int]) -> None:
    """Makes later work on `stream` wait for the work so far on others. It needs the context."""
    others = set(earlier) - {stream}
    if others:
        for involved in (others | {stream}) - {ANY_STREAM}:
            refuse_capture(gpu, involved)
        if ANY_STREAM in others:
            gpu.synchronize()
        else:
            for other in others:
                gpu.order(stream, other)


def refuse_capture(gpu: Gpu, stream: int) -> None:
    if gpu.is_capturing(stream):
        text = "a tensor cannot be sent or copied while a stream that it is on is being captured"
        raise unsupported(text)
