"""Lets go of memory once the GPU's work on it has run, and frees it."""

import logging
import os
import queue
import threading
from collections.abc import Callable, Iterable

from ..errors import HurrayError
from . import driver
from .driver import ANY_STREAM, Gpu

PAUSE_SECONDS = 0.005

_FREEING_SECONDS = 5
_BATCH = 16

log = logging.getLogger("hurray4j")


class _Wait:
    """Keeps an object alive until the work so far on some streams, or up to an event, has run."""

    def __init__(self, gpu: Gpu, streams: Iterable[int], event: int, kept: object) -> None:
        self._gpu, self._streams, self._kept = gpu, set(streams), kept
        self._events = [event] if event else []
        self._needs_barrier = ANY_STREAM in self._streams
        self._streams.discard(ANY_STREAM)
        self._barrier: threading.Event | None = None

    def is_over(self, next_barrier: Callable[[Gpu], threading.Event]) -> bool:
        if self._barrier is not None:
            return self._barrier.is_set()
        try:
            with self._gpu.current():
                if self._streams:
                    self._streams = {stream for stream in self._streams if not self._mark(stream)}
                while self._events and self._is_done(self._events[-1]):
                    self._gpu.recycle(self._events.pop())
        except HurrayError:
            return True  # The context has been lost, and its work with it.
        if self._streams or self._events:
            return False
        if self._needs_barrier:
            self._barrier = next_barrier(self._gpu)
        return not self._needs_barrier

    def _mark(self, stream: int) -> bool:
        """Records where a stream's work ends. Returns False if that has to be tried again."""
        gpu = self._gpu
        try:
            # An event that is recorded in a capture belongs to the graph, and must not be queried.
            if gpu.is_capturing(stream):
                return False
            event = gpu.record(stream)
            if gpu.is_capturing(stream):
                return False
            self._events.append(event)
        except HurrayError:
            self._needs_barrier = True
        return True

    @staticmethod
    def _is_done(event: int) -> bool:
        """Work that has failed has ended too."""
        return driver.code_of("cuEventQuery", event) != driver.NOT_READY


class Reaper:
    """Finalizers may call `keep` and `run`, once `start` has been called elsewhere.

    A connection calls `poll` before it writes, so in a run of calls each lease ends on the thread
    that makes them. The reaper's own thread looks every few milliseconds for what that has left.
    """

    _Wait = _Wait  # A finalizer may run after the module's names have gone.

    def __init__(self) -> None:
        self.waits: list[_Wait] = []
        self._tasks: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._lock = threading.RLock()
        self._is_started = self._is_polling = self._is_parked = self._was_used = False
        # For each GPU, the wait for its whole context that is to come, and the one that runs.
        self._next_barriers: dict[Gpu, threading.Event] = {}
        self._running_barriers: dict[Gpu, threading.Event] = {}
        os.register_at_fork(after_in_child=self._stop_in_child)

    def start(self) -> None:
        if not self._is_started:
            with self._lock:
                if not self._is_started:
                    threading.Thread(target=self._serve, name="hurray4j-gpu", daemon=True).start()
                    self._is_started = True

    def keep(self, kept: object, gpu: Gpu, streams: Iterable[int] = (), event: int = 0) -> None:
        """Refers to `kept` until the work on `streams` has run, and that before `event`."""
        self.waits.append(self._Wait(gpu, streams, event, kept))
        self._was_used = True
        if self._is_parked:
            self._is_parked = False
            self._tasks.put(int)

    def poll(self) -> None:
        """Ends those of a few waits that are over, and puts the rest last. It does not block."""
        if self._is_polling:
            return
        with self._lock:
            try:
                self._is_polling = True
                batch = self.waits[:_BATCH]
                self.waits += [wait for wait in batch if not wait.is_over(self._next_barrier)]
                del self.waits[: len(batch)]
            finally:
                self._is_polling = False

    def run(self, task: Callable[[], object]) -> None:
        """Runs a task for which the driver may wait for all of its work."""
        self._tasks.put(task)

    def await_freed(self) -> None:
        """Waits a while for the memory that has been dropped so far to be freed."""
        freed = threading.Event()
        self.start()
        self.run(freed.set)
        freed.wait(_FREEING_SECONDS)

    def _serve(self) -> None:
        while True:
            self._is_parked, self._was_used = not self._was_used, False
            if self.waits:
                self._is_parked = False
            try:
                self._run_tasks(None if self._is_parked else PAUSE_SECONDS)
                for _ in range(0, len(self.waits), _BATCH):
                    self.poll()
                self._start_barriers()
            except Exception as failure:
                log.warning("cannot free GPU memory: %s", failure)

    def _run_tasks(self, timeout: float | None) -> None:
        try:
            self._tasks.get(timeout=timeout)()
            for _ in range(self._tasks.qsize()):
                self._tasks.get_nowait()()
        except queue.Empty:
            pass

    def _next_barrier(self, gpu: Gpu) -> threading.Event:
        return self._next_barriers.setdefault(gpu, threading.Event())

    def _start_barriers(self) -> None:
        """One barrier serves all that asked before it began. It blocks, so it gets a thread."""
        with self._lock:
            for gpu, barrier in list(self._next_barriers.items()):
                running = self._running_barriers.get(gpu)
                if running is None or running.is_set():
                    threading.Thread(
                        target=_await_context, args=(gpu, barrier), daemon=True
                    ).start()
                    self._running_barriers[gpu] = self._next_barriers.pop(gpu)

    def _stop_in_child(self) -> None:
        """A child cannot use a driver that its parent had started."""
        self._lock, self._is_polling = threading.RLock(), self._is_started


def _await_context(gpu: Gpu, barrier: threading.Event) -> None:
    try:
        gpu.synchronize()
    except HurrayError:
        pass  # The context has been lost, and its work with it.
    barrier.set()


REAPER = Reaper()
