"""Tensors in GPU memory."""

from __future__ import annotations

import importlib
import threading
from typing import TYPE_CHECKING, Any

from ._arrays import dlpack, dtypes, gpu_exchange, gpu_views, torch_gpu
from ._arrays.dtypes import Array
from ._arrays.gpu_arrays import GpuArray
from ._cuda import driver, streams
from ._cuda.driver import ANY_STREAM, LEGACY_STREAM
from .errors import unsupported
from .tensor import Tensor

if TYPE_CHECKING:
    import torch as pytorch


class CudaTensor(Tensor):
    """A tensor on a GPU.

    A GPU has no copy-on-write, and no library can be told about memory that is not its own. So the
    first array that is made of a received tensor is a copy on the device. The tensor lies there
    from then on, with all its later arrays, and the sender's memory is given back.

    A tensor from `allocate` is never copied, and nor is a store's, which is `read_only`. A write to
    that ends this process's CUDA context: use `torch(copy=True)`.
    """

    def __init__(self, array: GpuArray, copied: bool, is_allocated: bool = False) -> None:
        self.dtype, self.copied = array.dtype.name, copied
        self.shape = array.dtype.shape_in_elements(array.shape)
        self.device = f"cuda:{array.buffer.gpu.ordinal}"
        self.read_only: bool = array.buffer.is_read_only
        self._type, self._is_allocated = array.dtype, is_allocated
        self._gpu_array: GpuArray | None = array
        self._lock = threading.RLock()

    def torch(self, device: Any = None, *, copy: bool | None = None) -> pytorch.Tensor:
        """Returns a PyTorch tensor for use on the current stream, on `device` if one is given.

        `copy=True` gives a new copy. `copy=False` gives a view of the sender's memory, who sees any
        write; that is given back once the arrays have gone, and the work has run on each stream
        that was current when one was made or dropped, or was given to `record_stream`.
        """
        import torch

        may_download = device is not None and copy is not False and not torch.cuda.is_available()
        if may_download and torch.device(device).type == "cpu":
            on_host = gpu_views.download(self._open_gpu_array())
            return Tensor(self._type, on_host, copied=True, is_received=False).torch()
        torch_gpu.start_cuda(torch)
        with self._lock:
            tensor: pytorch.Tensor = self._in_pytorch(torch, copy)
        moved = tensor if device is None else tensor.to(device)
        if copy is False and moved is not tensor:
            raise ValueError(f"a tensor on {self.device} cannot move to {device} without a copy")
        return moved

    def record_stream(self, stream: Any) -> None:
        """Says that a view is also used on `stream`: PyTorch's, CuPy's, or a handle, which must
        outlive it. PyTorch's method of this name does nothing for memory that is not its own."""
        buffer = self._open_gpu_array().buffer
        if stream is None or (isinstance(stream, int) and stream >= 0):
            buffer.use_on(streams.stream_named(stream))
        elif hasattr(stream, "stream_id"):
            if str(stream.device) != self.device:
                raise ValueError(f"the stream is on {stream.device}, the tensor on {self.device}")
            buffer.use_on(streams.handle_to_keep(streams.as_cuda_stream(stream)))
        elif hasattr(stream, "ptr") or hasattr(stream, "__cuda_stream__"):
            buffer.use_on(ANY_STREAM)
        else:
            raise TypeError(f"a stream is PyTorch's, CuPy's or a handle, not {stream!r}")

    def __dlpack__(self, **options: Any) -> Any:
        """Takes the array API's `stream`, `max_version`, `dl_device` and `copy`. As in `torch`,
        `copy=False` gives a view of the sender's memory."""
        copy, version = options.get("copy"), options.get("max_version")
        own = self.__dlpack_device__()
        wanted = tuple(map(int, options.get("dl_device") or own))
        if wanted != own and (copy is False or wanted[0] not in (own[0], dlpack.CPU_DEVICE[0])):
            raise BufferError(f"a tensor on {self.device} cannot be exported on {wanted} this way")
        if wanted[0] != own[0]:
            on_host = gpu_views.download(self._open_gpu_array())
            return dlpack.export(on_host, self._type, dlpack.version_option(version))
        if is_copy := bool(copy or wanted != own):
            array = gpu_views.copy(self._open_gpu_array(), driver.gpu(wanted[1]))
            array.buffer.use_on(ANY_STREAM)
        else:
            array = self._open_gpu_array() if copy is False else self._settled()
            self._hand_to(options.get("stream"), array, copy is False or self._is_allocated)
        return gpu_exchange.to_capsule(array, self._type, version, is_copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return gpu_exchange.DLPACK_CUDA, self._open_gpu_array().buffer.gpu.ordinal

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """Its user refers to this object, which therefore keeps the memory even once closed."""
        if not self._type.is_in_numpy:
            raise AttributeError(f"the CUDA array interface has no type {self.dtype}; use DLPack")
        array = self._kept = self._settled()
        array.buffer.await_writes(on_unknown_streams=False)
        array.buffer.use_on(ANY_STREAM)
        return gpu_exchange.to_interface(array)

    def __jax_array__(self) -> Any:
        """JAX would otherwise use the CUDA array interface, and keep no reference to this."""
        return importlib.import_module("jax.dlpack").from_dlpack(self)

    def __copy__(self) -> CudaTensor:
        return CudaTensor(self._settled(), self.copied, self._is_allocated)

    def __deepcopy__(self, memo: object) -> CudaTensor:
        array = self._open_gpu_array()
        return CudaTensor(gpu_views.copy(array, array.buffer.gpu), copied=True)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(f"a tensor on {self.device} cannot be pickled; use its torch('cpu')")

    def close(self) -> None:
        """Gives up this object's hold on the memory. Arrays made from it stay valid."""
        with self._lock:
            self._gpu_array = None

    def __repr__(self) -> str:
        state = ", closed" if self._gpu_array is None else ""
        return f"Tensor({self.dtype}, {self.shape}, {self.device}{state})"

    def _in_pytorch(self, torch: Any, copy: bool | None) -> Any:
        array = self._open_gpu_array()
        if copy:
            return torch_gpu.copy(torch, array).buffer.owner
        if copy is None and array.buffer.is_lent_for_writing:
            array = self._gpu_array = torch_gpu.copy(torch, array)
            return array.buffer.owner.detach()
        buffer, gpu = array.buffer, array.buffer.gpu
        current = streams.torch_stream(gpu)
        stream, kept_stream = streams.handle_now(current), streams.handle_to_keep(current)
        if buffer.is_pytorchs:
            with gpu.current():
                if buffer.streams != {stream} and not gpu.is_capturing(stream):
                    streams.order(gpu, stream, buffer.pending_writes)
            if kept_stream not in buffer.streams:
                buffer.owner.record_stream(current)
            buffer.use_on(kept_stream)
            return buffer.owner.detach()
        buffer.use_on(kept_stream)
        if copy is None and not self._is_allocated:
            buffer.use_on(ANY_STREAM)  # We will not hear of PyTorch's `record_stream`.
        capsule = gpu_exchange.to_capsule(array, dtypes.of_numpy(self._type.carrier))
        tensor = torch.from_dlpack(capsule)
        return tensor if self._type.is_in_numpy else tensor.view(self._type.in_torch(torch))

    def _settled(self) -> GpuArray:
        """Moves the tensor out of the sender's memory, unless it is to stay there."""
        with self._lock:
            array = self._open_gpu_array()
            if array.buffer.is_lent_for_writing:
                array = self._gpu_array = gpu_views.copy(array, array.buffer.gpu)
            return array

    @staticmethod
    def _hand_to(handle: int | None, array: GpuArray, names_its_streams: bool) -> None:
        """Has a consumer's stream wait for the writes so far, as DLPack requires."""
        buffer, gpu, stream = array.buffer, array.buffer.gpu, streams.stream_named(handle)
        current = streams.handle_to_keep(streams.torch_stream(gpu))
        if stream != ANY_STREAM and (pending := buffer.pending_writes):
            with gpu.current():
                streams.order(gpu, stream, pending | {current})
        # PyTorch never destroys a stream. Any other library may, before it drops the array.
        is_lasting = stream in (LEGACY_STREAM, current, *buffer.streams)
        buffer.use_on(stream if is_lasting and names_its_streams else ANY_STREAM)

    def _open_gpu_array(self) -> GpuArray:
        array = self._gpu_array
        if array is None:
            raise ValueError("the tensor is closed")
        if array.buffer.is_pytorchs:
            # PyTorch's `resize_` moves the storage that all its views share.
            return array._replace(address=array.buffer.owner.data_ptr())
        return array

    def _open_array(self) -> Array:
        text = f"the tensor is on {self.device}; use torch('cpu'), or fetch it to the CPU"
        raise unsupported(text, "DEVICE_UNAVAILABLE")
