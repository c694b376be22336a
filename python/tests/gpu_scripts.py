"""What the scripts of the GPU tests share. They run on the stand-in for libcuda."""

import ctypes
import re
import sys

import numpy

import hurray4j
from hurray4j._arrays import dlpack
from hurray4j._cuda import driver
from hurray4j._cuda.reaper import REAPER

LIBCUDA, LIBC = ctypes.CDLL("libcuda.so.1"), ctypes.CDLL(None)
COLD_CALLS = "Alloc|Create|Import|Export|Map|Unmap|Reserve|Access|Free|Release|Destroy|egister"


def gpu():
    return driver.gpu(0)


def download(address, dtype, shape, steps):
    if 0 in shape:
        return numpy.empty(shape, dtype)
    width = numpy.dtype(dtype).itemsize
    raw = numpy.empty(width * (1 + sum(s * (n - 1) for s, n in zip(steps, shape))), "u1")
    gpu().copy_now(raw.ctypes.data, address, raw.size)
    return numpy.ndarray(shape, dtype, raw, 0, [s * width for s in steps])


def address_in(capsule):
    return dlpack.fields_of(capsule).data


def read(tensor, dtype=None, **options):
    """Downloads a tensor as another library would, by what its capsule says."""
    capsule = tensor.__dlpack__(stream=gpu().stream, max_version=(1, 0), **options)
    fields = dlpack.fields_of(capsule)
    assert (fields.device_type, fields.device_id) == (2, 0)
    shape = tuple(fields.shape[i] for i in range(fields.ndim))
    steps = [fields.strides[i] if fields.strides else 0 for i in range(fields.ndim)]
    return download(fields.data, dtype or tensor.dtype, shape, steps)


class Foreign:
    """Another library's GPU array, whose upload is enqueued on its own stream and has not run."""

    def __init__(self, array, stream=None, **interface):
        self.array, self.stream = numpy.array(array, order="C"), stream or new_stream()
        with gpu().current():
            self.address = driver.result_of("cuMemAlloc_v2", max(1, self.array.nbytes))
            source = self.array.ctypes.data
            driver.call("cuMemcpyAsync", self.address, source, self.array.nbytes, self.stream)
        self.__cuda_array_interface__ = {
            "version": 3,
            "shape": self.array.shape,
            "typestr": self.array.dtype.str,
            "data": (self.address, False),
            "stream": self.stream,
            **interface,
        }


class ByDlpack:
    """Shows only a tensor's DLPack methods."""

    def __init__(self, tensor):
        self.__dlpack__, self.__dlpack_device__ = tensor.__dlpack__, tensor.__dlpack_device__


def new_stream():
    with gpu().current():
        return driver.result_of("cuStreamCreate", 1)


def fill(tensor, value, stream, is_lasting=True):
    """Enqueues a write of each byte through a view. PyTorch's streams are never destroyed."""
    if is_lasting:
        tensor.record_stream(stream)
    capsule = tensor.__dlpack__(stream=stream, copy=False)
    size = int(numpy.prod(tensor.shape)) * dlpack.fields_of(capsule).bits // 8
    with gpu().current():
        driver.call("cuMemsetD8Async", dlpack.fields_of(capsule).data, value, size, stream)


class Gate:
    """A stream that runs nothing until `open` is called."""

    def __init__(self):
        self.stream, self._semaphore = new_stream(), ctypes.create_string_buffer(64)
        LIBC.sem_init(self._semaphore, 0, 0)
        with gpu().current():
            stream = ctypes.c_void_p(self.stream)
            assert LIBCUDA.cuLaunchHostFunc(stream, LIBC.sem_wait, self._semaphore) == 0

    def open(self):
        LIBC.sem_post(self._semaphore)


def cold_calls():
    """Returns the calls since the last time that a warm handoff must not make."""
    text = ctypes.create_string_buffer(4096)
    LIBCUDA.standInCalls(text, len(text))
    return [line for line in text.value.decode().splitlines() if re.search(COLD_CALLS, line)]


def used_mib():
    free, total = ctypes.c_uint64(), ctypes.c_uint64()
    with gpu().current():
        LIBCUDA.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total))
    return total.value - free.value >> 20


def borrowed(client):
    return len(client._link.session.borrowed)


def use_torch():
    import torch_on_stand_in

    return sys.modules.setdefault("torch", torch_on_stand_in)


def settle(client):
    """Ends each lease that can end, so that the peer reuses its memory, and counts the rest."""
    REAPER.poll()
    client.call("echo", {})
    return borrowed(client)


def is_listening(address):
    try:
        return hurray4j.Client(address).close() is None
    except OSError:
        return False


def serve_echo(path):
    server = hurray4j.Server(path, {"echo": lambda inputs: inputs}, store=hurray4j.Store())
    print(server.address, flush=True)
    return server
