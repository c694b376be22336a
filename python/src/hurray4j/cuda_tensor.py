"""Tensors in GPU memory."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._arrays import dtypes, gpu_exchange
from ._arrays.dtypes import Array
from ._arrays.gpu_arrays import GpuArray
from ._cuda.buffers import stream_named, torch_stream
from ._cuda.driver import ANY_STREAM, LEGACY_STREAM
from .errors import unsupported
from .tensor import Tensor

if TYPE_CHECKING:
    import torch as pytorch


class CudaTensor(Tensor):
    """A tensor on a GPU. Its contents are complete, so any stream may read it at once.

    A GPU has no copy-on-write. A write shows in the sender's tensor, if the sender still has that.
    If `read_only` is true, as it is for a store's tensors, a write ends this process's CUDA
    context: clone first.

    Its memory is given back once it and its arrays have gone, and the work so far has run on each
    stream that asked for an array or was given to `record_stream`, and on PyTorch's current one.
    """

    def __init__(self, array: GpuArray, copied: bool) -> None:
        self.dtype, self.shape, self.copied = array.dtype.name, array.shape, copied
        self.device = f"cuda:{array.buffer.gpu.ordinal}"
        self.read_only: bool = array.buffer.is_read_only
        self._type = array.dtype
        self._gpu_array: GpuArray | None = array

    def torch(self) -> pytorch.Tensor:
        """Returns a PyTorch CUDA tensor at the same address, for use on the current stream."""
        import torch
        import torch.utils.dlpack

        dtype = getattr(torch, self._type.torch_name, None)
        if dtype is None:
            raise unsupported(f"PyTorch {torch.__version__} has no type {self._type.torch_name}")
        if not torch.cuda.is_available():
            raise unsupported(f"PyTorch {torch.__version__} has no CUDA", "DEVICE_UNAVAILABLE")
        torch.cuda.init()  # type: ignore[no-untyped-call]
        array = self._open_gpu_array()
        self.record_stream(torch_stream(array.buffer.gpu))
        capsule = gpu_exchange.to_capsule(array, dtypes.of_numpy(self._type.carrier))
        tensor = torch.utils.dlpack.from_dlpack(capsule)
        return tensor if self._type.is_in_numpy else tensor.view(dtype)

    def record_stream(self, stream: Any) -> None:
        """Says that it is also used on `stream`: PyTorch's, or a handle, which must outlive it.

        PyTorch's method of this name does nothing for memory that is not its own.
        """
        handle = stream_named(getattr(stream, "cuda_stream", stream))
        if not isinstance(handle, int) or handle < 0:
            raise TypeError(f"a stream is PyTorch's or a handle, not {stream!r}")
        buffer = self._open_gpu_array().buffer
        if str(getattr(stream, "device", self.device)) != self.device:
            raise ValueError(f"the stream is on {stream.device}, and the tensor on {self.device}")
        buffer.streams.add(handle)

    def __dlpack__(self, **options: Any) -> Any:
        """Takes the array API's `stream`, `max_version`, `dl_device` and `copy`."""
        if options.get("copy") or options.get("dl_device") not in (None, self.__dlpack_device__()):
            raise BufferError(f"a tensor on {self.device} is exported only in place")
        array, stream = self._open_gpu_array(), stream_named(options.get("stream"))
        # PyTorch never destroys a stream. Any other library may, before it drops the array.
        lasting = LEGACY_STREAM, torch_stream(array.buffer.gpu), *array.buffer.streams
        array.buffer.streams.add(stream if stream in lasting else ANY_STREAM)
        return gpu_exchange.to_capsule(array, self._type, options.get("max_version"))

    def __dlpack_device__(self) -> tuple[int, int]:
        return gpu_exchange.DLPACK_CUDA, self._open_gpu_array().buffer.gpu.ordinal

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """Its user refers to this object, which therefore keeps the memory even once closed."""
        if not self._type.is_in_numpy:
            raise AttributeError(f"the CUDA array interface has no type {self.dtype}; use DLPack")
        array = self._open_gpu_array()
        self.record_stream(torch_stream(array.buffer.gpu))
        self._kept = array
        return gpu_exchange.to_interface(array)

    def __copy__(self) -> CudaTensor:
        return CudaTensor(self._open_gpu_array(), self.copied)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(f"a tensor on {self.device} cannot be pickled; use its torch().cpu()")

    def close(self) -> None:
        """Gives up this object's hold on the memory. Arrays made from it stay valid."""
        self._gpu_array = None

    def __repr__(self) -> str:
        state = ", closed" if self._gpu_array is None else ""
        return f"Tensor({self.dtype}, {self.shape}, {self.device}{state})"

    def _open_gpu_array(self) -> GpuArray:
        array = self._gpu_array
        if array is None:
            raise ValueError("the tensor is closed")
        return array

    def _open_array(self) -> Array:
        text = f"the tensor is on {self.device}; use torch().cpu(), or fetch it to the CPU"
        raise unsupported(text, "DEVICE_UNAVAILABLE")
