"""The calls into libcuda."""

import ctypes
import functools
import os
import sys
import threading
import time
from ctypes import byref, c_int, c_uint8, c_uint64, c_void_p
from typing import Any

from ..errors import HurrayError, refusal

LEGACY_STREAM = 1
# Stands for a stream whose handle we may not keep, since its owner may destroy it.
ANY_STREAM = -1
OUT_OF_MEMORY, NOT_READY = 2, 600

_RELAXED_CAPTURE = 2
_CAPTURE_IMPLICIT = 906
_NON_BLOCKING = 1
# A thread that waits for such an event sleeps. Short work ends sooner than it would be woken.
_BLOCKING_WITHOUT_TIMING = 3
_POLL_SECONDS = 100e-6
_EVENT_BATCH = 64
_VIRTUAL_MEMORY, _FILE_DESCRIPTORS = 102, 103
_DEVICE_ORDINAL = 9

# A letter for each argument: a pointer, 64 bits, an int, a byte.
_TYPES = {"p": c_void_p, "q": c_uint64, "i": c_int, "b": c_uint8}
_SIGNATURES = {
    "cuInit": "i",
    "cuGetErrorName": "ip",
    "cuDeviceGetCount": "p",
    "cuDeviceGet": "pi",
    "cuDeviceGetUuid_v2": "pi",
    "cuDeviceGetAttribute": "pii",
    "cuDeviceCanAccessPeer": "pii",
    "cuDevicePrimaryCtxRetain": "pi",
    "cuCtxPushCurrent_v2": "q",
    "cuCtxPopCurrent_v2": "p",
    "cuCtxSynchronize": "",
    "cuThreadExchangeStreamCaptureMode": "p",
    "cuPointerGetAttribute": "piq",
    "cuStreamCreate": "pi",
    "cuStreamIsCapturing": "qp",
    "cuStreamSynchronize": "q",
    "cuStreamWaitEvent": "qqi",
    "cuEventCreate": "pi",
    "cuEventRecord": "qq",
    "cuEventQuery": "q",
    "cuEventSynchronize": "q",
    "cuMemAlloc_v2": "pq",
    "cuMemFree_v2": "q",
    "cuMemHostRegister_v2": "qqi",
    "cuMemHostUnregister": "q",
    "cuMemcpyAsync": "qqqq",
    "cuMemsetD8Async": "qbqq",
    "cuMemGetAllocationGranularity": "ppi",
    "cuMemCreate": "pqpq",
    "cuMemRelease": "q",
    "cuMemExportToShareableHandle": "pqiq",
    "cuMemImportFromShareableHandle": "pqi",
    "cuMemAddressReserve": "pqqqq",
    "cuMemAddressFree": "qq",
    "cuMemMap": "qqqqq",
    "cuMemUnmap": "qq",
    "cuMemSetAccess": "qqpq",
}

_lock = threading.RLock()
_gpus: "list[Gpu]" = []
_started_in: int | None = None


@functools.cache
def _functions() -> dict[str, Any]:
    """Returns nothing if there is no driver, or it is older than CUDA 11.4."""
    try:
        library = ctypes.CDLL("libcuda.so.1")
        functions = {name: getattr(library, name) for name in _SIGNATURES}
    except (OSError, AttributeError):
        return {}
    for name, function in functions.items():
        function.argtypes = [_TYPES[letter] for letter in _SIGNATURES[name]]
    return functions


def is_usable() -> bool:
    """Whether there is a driver, which a parent process had not started. This does not start it."""
    if not _functions() or _started_in not in (None, os.getpid()):
        return False
    is_in_bad_fork = getattr(sys.modules.get("torch.cuda"), "_is_in_bad_fork", None)
    return not (is_in_bad_fork and is_in_bad_fork())


def code_of(function: str, *arguments: object) -> int:
    code: int = _functions()[function](*arguments)
    return code


def call(function: str, *arguments: object) -> None:
    if code := _functions()[function](*arguments):
        raise failure(function, code)


def result_of(function: str, *arguments: object) -> int:
    """Makes a call whose first argument points to its result, of 32 or 64 bits."""
    result = c_uint64()
    call(function, byref(result), *arguments)
    return result.value


def failure(function: str, code: int) -> HurrayError:
    name = ctypes.c_char_p()
    code_of("cuGetErrorName", code, byref(name))
    text = f"{function.removesuffix('_v2')} failed: {name.value.decode() if name.value else code}"
    return refusal("NO_ROOM" if code == OUT_OF_MEMORY else "DEVICE_UNAVAILABLE", text)


def gpus() -> "list[Gpu]":
    """Starts the driver, and returns the GPUs in its order, which is also PyTorch's."""
    global _started_in
    if not is_usable():
        why = "CUDA cannot be used after a fork" if _functions() else "there is no NVIDIA driver"
        raise refusal("DEVICE_UNAVAILABLE", why)
    if not _gpus:
        with _lock:
            if not _gpus:
                _started_in = os.getpid()
                call("cuInit", 0)
                _gpus.extend([Gpu(ordinal) for ordinal in range(result_of("cuDeviceGetCount"))])
    return _gpus


def started_gpus() -> "list[Gpu]":
    """Returns the GPUs if any library of this process has started the driver, and else none."""
    if is_usable() and code_of("cuDeviceGetCount", byref(c_int())) == 0:
        try:
            return gpus()
        except HurrayError:
            pass  # Another library started it in the parent.
    return []


def gpu(ordinal: int) -> "Gpu":
    if not 0 <= ordinal < len(gpus()):
        raise refusal("DEVICE_UNAVAILABLE", f"there is no cuda:{ordinal}; there are {len(_gpus)}")
    return _gpus[ordinal]


def gpu_at(address: int) -> "Gpu":
    gpus()
    return gpu(result_of("cuPointerGetAttribute", _DEVICE_ORDINAL, address))


class Gpu:
    """One device. Its primary context, which PyTorch uses too, is made when it is first needed.

    Calls that need the context go within `with gpu.current()`.
    """

    def __init__(self, ordinal: int) -> None:
        self.ordinal = ordinal
        self._device = result_of("cuDeviceGet", ordinal)
        uuid = ctypes.create_string_buffer(16)
        call("cuDeviceGetUuid_v2", uuid, self._device)
        self.uuid = uuid.raw
        self.shares_memory = all(
            result_of("cuDeviceGetAttribute", attribute, self._device)
            for attribute in (_VIRTUAL_MEMORY, _FILE_DESCRIPTORS)
        )
        self._idle_events: list[int] = []
        self.idle_streams: list[int] = []
        self.own_streams = {LEGACY_STREAM}
        self._context = self._stream = 0

    @property
    def context(self) -> int:
        if not self._context:
            # Threads that race here get the same context, which is never released.
            self._context = result_of("cuDevicePrimaryCtxRetain", self._device)
        return self._context

    @property
    def stream(self) -> int:
        """A stream for copies that are waited for at once. It never waits for another."""
        if not self._stream:
            with _lock:
                self._stream = self._stream or self.new_stream()
        return self._stream

    def new_stream(self) -> int:
        with self.current():
            stream = result_of("cuStreamCreate", _NON_BLOCKING)
        self.own_streams.add(stream)
        return stream

    def can_access(self, other: "Gpu") -> bool:
        return other is not self and bool(
            result_of("cuDeviceCanAccessPeer", self._device, other._device)
        )

    def current(self) -> "_Current":
        if _started_in != os.getpid():
            gpus()
        return _Current(self.context)

    def is_capturing(self, stream: int) -> bool:
        status = c_int()
        code = code_of("cuStreamIsCapturing", stream, byref(status))
        if code not in (0, _CAPTURE_IMPLICIT):
            raise failure("cuStreamIsCapturing", code)
        return bool(code or status.value)

    def synchronize(self) -> None:
        """Waits for all of the context's work. Work that has failed has ended too."""
        with self.current():
            code_of("cuCtxSynchronize")

    def record(self, stream: int) -> int:
        """Returns an event after the stream's work so far. It goes back to `recycle`."""
        try:
            event = self._idle_events.pop()
        except IndexError:
            # How many are in use at once varies with the threads' timing, so make some to spare.
            event, *spare = (
                result_of("cuEventCreate", _BLOCKING_WITHOUT_TIMING) for _ in range(_EVENT_BATCH)
            )
            self._idle_events.extend(spare)
        try:
            call("cuEventRecord", event, stream)
        except HurrayError:
            self.recycle(event)
            raise
        return event

    def wait(self, event: int) -> None:
        deadline = time.perf_counter() + _POLL_SECONDS
        while code_of("cuEventQuery", event) == NOT_READY and time.perf_counter() < deadline:
            pass
        call("cuEventSynchronize", event)

    def recycle(self, event: int) -> None:
        self._idle_events.append(event)

    def order(self, stream: int, after: int) -> None:
        """Makes later work on `stream` wait for the work so far on `after`."""
        event = self.record(after)
        try:
            call("cuStreamWaitEvent", stream, event, 0)
        finally:
            self.recycle(event)

    def copy_now(self, target: int, source: int, size: int) -> None:
        """Copies on our own stream, and waits. Either address may be the host's."""
        with self.current():
            call("cuMemcpyAsync", target, source, size, self.stream)
            call("cuStreamSynchronize", self.stream)

    def zero_now(self, address: int, size: int) -> None:
        with self.current():
            call("cuMemsetD8Async", address, 0, size, self.stream)
            call("cuStreamSynchronize", self.stream)


class BorrowedStream:
    """A stream of ours for one send, which may have to wait long for the sender's work."""

    __slots__ = ("handle", "_idle")

    def __init__(self, gpu: Gpu) -> None:
        self._idle = gpu.idle_streams
        try:
            self.handle = self._idle.pop()
        except IndexError:
            self.handle = gpu.new_stream()

    def __del__(self) -> None:
        if hasattr(self, "handle"):
            self._idle.append(self.handle)


class _Current:
    """Makes a context current, in the capture mode in which no call breaks a graph that another
    thread is capturing. It leaves the thread as it was."""

    __slots__ = ("_context", "_mode")

    def __init__(self, context: int) -> None:
        self._context, self._mode = context, c_int(_RELAXED_CAPTURE)

    def __enter__(self) -> None:
        call("cuCtxPushCurrent_v2", self._context)
        code_of("cuThreadExchangeStreamCaptureMode", byref(self._mode))

    def __exit__(self, *exception: object) -> None:
        code_of("cuThreadExchangeStreamCaptureMode", byref(self._mode))
        code_of("cuCtxPopCurrent_v2", byref(c_uint64()))
