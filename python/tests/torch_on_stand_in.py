"""The little of PyTorch's CUDA build that the package calls, over the stand-in for libcuda.

A script of the GPU tests puts this in `sys.modules` as "torch". It has uint8 and float32.
"""

import contextlib
import itertools
import threading
from types import SimpleNamespace

import numpy

from gpu_scripts import download, new_stream
from hurray4j._arrays import dlpack
from hurray4j._cuda import driver
from hurray4j._cuda.buffers import private_buffer

uint8, float32, strided = "uint8", "float32", "strided"
version = SimpleNamespace(hip=None)

_thread = threading.local()
_odd_numbers = itertools.count(1, 2)


def device(name, index=None):
    kind, _, number = name.partition(":")
    return SimpleNamespace(type=kind, index=int(number) if number else index)


class Stream:
    device = "cuda:0"

    def __init__(self, stream_id=None, cuda_stream=None, **rest):
        self.stream_id = next(_odd_numbers) if stream_id is None else stream_id
        made = _handles.get(self.stream_id, cuda_stream)
        self.cuda_stream = _handles[self.stream_id] = new_stream() if made is None else made


_handles = {}
_DEFAULT = Stream(0, 0)


@contextlib.contextmanager
def _on(stream):
    before, _thread.stream = cuda.current_stream(), stream
    yield
    _thread.stream = before


cuda = SimpleNamespace(
    Stream=Stream,
    ExternalStream=lambda handle: Stream(handle, handle),
    stream=_on,
    is_initialized=lambda: True,
    current_stream=lambda ordinal=0: getattr(_thread, "stream", _DEFAULT),
    current_device=lambda: getattr(_thread, "device", 0),
    set_device=lambda ordinal: setattr(_thread, "device", ordinal),
)


class Tensor:
    """Its work goes on the current stream, and runs only when something waits for it."""

    is_cuda, is_nested, layout = True, False, strided

    def __init__(self, owner, address, dtype, shape, strides, ordinal):
        self.owner, self.dtype, self.shape = owner, dtype, tuple(shape)
        self.data_ptr, self.stride = lambda: address, lambda: tuple(strides)
        self.device = device("cuda", ordinal)

    def detach(self):
        return self

    resolve_conj = resolve_neg = detach

    def numel(self):
        return int(numpy.prod(self.shape))

    def record_stream(self, stream):
        pass

    def fill_(self, value):
        self._enqueue("cuMemsetD8Async", self.data_ptr(), value, self.numel())
        return self

    def copy_(self, source):
        self._enqueue("cuMemcpyAsync", self.data_ptr(), source.data_ptr(), self.numel())
        return self

    def numpy(self):
        self._enqueue("cuStreamSynchronize")
        return download(self.data_ptr(), self.dtype, self.shape, self.stride())

    def _enqueue(self, function, *arguments):
        with driver.gpu(self.device.index).current():
            driver.call(function, *arguments, cuda.current_stream().cuda_stream)


# PyTorch's own memory is safe under its habits, which this stands for by freeing none.
_allocations = []


def empty_strided(shape, strides, dtype, device):
    span = 1 + sum(step * max(0, size - 1) for size, step in zip(shape, strides))
    _allocations.append(
        private_buffer(driver.gpu(device.index), span * numpy.dtype(dtype).itemsize)
    )
    return Tensor(None, _allocations[-1].address, dtype, shape, strides, device.index)


def zeros(count):
    return empty_strided((count,), (1,), uint8, device("cuda", 0)).fill_(0)


def from_dlpack(capsule):
    fields = dlpack.fields_of(capsule)
    shape, strides = fields.shape[: fields.ndim], fields.strides[: fields.ndim]
    return Tensor(capsule, fields.data, fields.data_type().name, shape, strides, fields.device_id)
