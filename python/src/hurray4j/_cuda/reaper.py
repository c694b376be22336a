"""The thread that lets go of GPU memory once the work on it has run, and that frees it."""

import logging
import queue
import threading
from collections.abc import Callable, Iterable

from ..errors import HurrayError
from . import driver
from .driver import ANY_STREAM, Gpu

_FIRST_PAUSE, _LONGEST_PAUSE = 0.0001, 0.005
_FREEING_SECONDS = 5

log = logging.getLogger("hurray4j")


class _Wait:
    """Keeps an object alive until the work so far on some streams has run."""

    def __init__(self, gpu: Gpu, streams: Iterable[int], kept: object) -> None:
        self._gpu, self._streams, self._kept = gpu, set(streams), kept
        self._events: list[int] = []
        self._synchronizer: threading.Thread | None = None

    def is_over(self) -> bool:
        try:
            with self._gpu.current():
                self._streams = {stream for stream in self._streams if not self._mark(stream)}
                while self._events and self._is_done(self._events[-1]):
                    self._gpu.recycle(self._events.pop())
        except HurrayError:
            return True  # The context has been lost, and its work with it.
        return not self._streams and not self._events

    def _mark(self, stream: int) -> bool:
        """Records where a stream's work ends. Returns False if that has to be tried again."""
        gpu = self._gpu
        try:
            if stream == ANY_STREAM:
                return self._has_synchronized()
            # An event that is recorded in a capture belongs to the graph, and must not be queried.
            if gpu.is_capturing(stream):
                return False
            event = gpu.record(stream)
            if gpu.is_capturing(stream):
                return False
        except HurrayError:
            return self._has_synchronized()
        self._events.append(event)
        return True

    def _has_synchronized(self) -> bool:
        """Waits for all of the context's work, on a thread of its own."""
        if self._synchronizer is None:
            self._synchronizer = threading.Thread(target=self._gpu.synchronize, daemon=True)
            self._synchronizer.start()
        return not self._synchronizer.is_alive()

    @staticmethod
    def _is_done(event: int) -> bool:
        """Work that has failed has ended too."""
        return driver.code_of("cuEventQuery", event) != driver.NOT_READY


class Reaper:
    """Finalizers may call `keep` and `run`, once `start` has been called elsewhere."""

    _Wait = _Wait  # A finalizer may run after the module's names have gone.

    def __init__(self) -> None:
        self._tasks: queue.SimpleQueue[_Wait | Callable[[], None]] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._is_started = False
        self._waits: list[_Wait] = []

    def start(self) -> None:
        with self._lock:
            if not self._is_started:
                threading.Thread(target=self._serve, name="hurray4j-gpu", daemon=True).start()
                self._is_started = True

    def keep(self, kept: object, gpu: Gpu, streams: Iterable[int]) -> None:
        """Refers to `kept` until the work that is on `streams` has run."""
        self._tasks.put(self._Wait(gpu, streams, kept))

    def run(self, task: Callable[[], None]) -> None:
        self._tasks.put(task)

    def await_freed(self) -> None:
        """Waits a while for the memory that has been dropped so far to be freed."""
        freed = threading.Event()
        self.start()
        self.run(freed.set)
        freed.wait(_FREEING_SECONDS)

    def _serve(self) -> None:
        pause = _FIRST_PAUSE
        while True:
            is_new = self._take(pause if self._waits else None)
            pause = _FIRST_PAUSE if is_new else min(2 * pause, _LONGEST_PAUSE)
            # Each is polled, so that a stream that is busy for long holds up no other's memory.
            if self._tasks.empty():
                self._waits = [wait for wait in self._waits if not wait.is_over()]

    def _take(self, timeout: float | None) -> bool:
        try:
            task = self._tasks.get(timeout=timeout)
        except queue.Empty:
            return False
        if isinstance(task, _Wait):
            if not task.is_over():
                self._waits.append(task)
            return True
        try:
            task()
        except HurrayError as error:
            log.warning("cannot free GPU memory: %s", error)
        return True


REAPER = Reaper()
