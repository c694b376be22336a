"""The I/O thread of one client or one server."""

import heapq
import itertools
import logging
import os
import selectors
import socket
import sys
import threading
import time
from collections import deque
from collections.abc import Callable

from .poller import Poller
from .standby import Standby

_READ_BYTES = 256 << 10

log = logging.getLogger("hurray4j")


class _Pipe:
    """Closes when nothing refers to it, so a late wake-up never reaches a reused descriptor.

    A lock would not do: a signal handler may interrupt its holder, and then wait for the loop.
    """

    _close = staticmethod(os.close)
    reader = writer = -1

    def __init__(self) -> None:
        self.reader, self.writer = os.pipe()
        os.set_blocking(self.writer, False)

    def __del__(self) -> None:
        if self.reader >= 0:
            self._close(self.reader)
            self._close(self.writer)


class Loop:
    """Waits for sockets and timers. Only `post`, `stop` and `join` are for other threads.

    If a callback raises, the loop ends, and `on_exit` is given the exception.
    """

    _is_finalizing = staticmethod(sys.is_finalizing)

    def __init__(
        self,
        selector: selectors.BaseSelector,
        on_exit: Callable[[BaseException | None], None],
    ) -> None:
        # The connections of one loop take turns with this buffer.
        self.read_buffer = memoryview(bytearray(_READ_BYTES))
        self._selector = selector
        self._poller = Poller()
        self._on_exit: Callable[[BaseException | None], None] | None = on_exit
        self._posted: deque[Callable[[], object]] = deque()
        self._timers: list[tuple[float, int, Callable[[], object]]] = []
        self._order = itertools.count()
        self._is_stopping = self._is_closed = False
        self._wake_ups: _Pipe | None = _Pipe()
        self._wake_reader = self._wake_ups.reader
        selector.register(self._wake_reader, selectors.EVENT_READ, self._run_posted)
        self._thread = threading.Thread(target=self._run, name="hurray4j-io", daemon=True)
        self._standby = Standby(self._run)
        self._task: Callable[[], None] | None = None
        self._ended = threading.Event()

    def start(self) -> None:
        self._thread.start()

    def post(self, callback: Callable[[], object]) -> None:
        """Runs `callback` on the loop's thread, unless that has ended. Finalizers may call this."""
        pipe = self._wake_ups
        if pipe is not None and not self._is_finalizing():
            self._posted.append(callback)
            try:
                os.write(pipe.writer, b"\0")
            except BlockingIOError:
                pass  # The pipe is full of wake-ups already.

    def stop(self) -> None:
        self._is_stopping = True
        self.post(lambda: None)

    def join(self, timeout: float | None = None) -> bool:
        """Returns whether the loop has ended."""
        is_callback = self._thread is threading.current_thread() and not self._standby.is_in_task
        if not (self._is_closed or is_callback or self._is_finalizing()):
            # Which thread is the last is known only at the end.
            if self._ended.wait(timeout):
                self._thread.join()
        return self._is_closed

    def try_to_run(self, task: Callable[[], None]) -> bool:
        """Has this thread run `task` after this turn, unless it has one already. If the task takes
        long, another thread takes over the loop."""
        if self._task is not None or not self._standby.prepare():
            return False
        self._task = task
        return True

    def call_later(self, seconds: float, callback: Callable[[], object]) -> None:
        heapq.heappush(self._timers, (time.monotonic() + seconds, next(self._order), callback))

    def watch(self, channel: socket.socket, events: int, callback: Callable[[int], None]) -> None:
        """Replaces the events for which `callback` is called. With none, it is forgotten."""
        if channel in self._selector.get_map():
            self._selector.unregister(channel)
        if events:
            self._selector.register(channel, events, callback)

    def abandon(self) -> None:
        """Closes the descriptors. In a forked child this leaves the parent's loop as it is."""
        if not self._is_closed:
            self._is_closed = True
            self._selector.close()
            self._wake_ups = None
            self._posted.clear()
            self._timers.clear()
            self._on_exit = None

    def _run(self) -> None:
        self._thread, failure = threading.current_thread(), None
        try:
            has_run_task = False
            while not self._is_stopping:
                self._turn(has_run_task)
                has_run_task = self._task is not None
                if has_run_task and not self._standby.run(self._take_task()):
                    return
        except BaseException as unexpected:
            log.exception("the I/O thread failed, so its connections are closed")
            failure = unexpected
        try:
            if self._on_exit is not None:
                self._on_exit(failure)
        finally:
            self.abandon()
            self._standby.stop()
            self._ended.set()

    def _take_task(self) -> Callable[[], None]:
        task, self._task = self._task, None
        assert task is not None
        return task

    def _turn(self, may_poll: bool) -> None:
        """Polling would take the GIL from a method on another thread, so it only follows a task."""
        timers, select = self._timers, self._selector.select
        timeout = timers[0][0] - time.monotonic() if timers else 1
        for key, events in self._poller.wait(select, timeout) if may_poll else select(timeout):
            key.data(events)
        now = time.monotonic()
        while timers and timers[0][0] <= now:
            heapq.heappop(timers)[2]()

    def _run_posted(self, events: int) -> None:
        os.read(self._wake_reader, 4096)
        for _ in range(len(self._posted)):
            self._posted.popleft()()
