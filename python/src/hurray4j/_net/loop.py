"""The event loop of one client or one server."""

import heapq
import itertools
import logging
import os
import select
import socket
import sys
import threading
import time
from collections import deque
from collections.abc import Callable

from .poller import MAX_EVENTS, Poller

READ, WRITE = select.EPOLLIN, select.EPOLLOUT

_READ_BYTES = 256 << 10
_LONGEST_WAIT_SECONDS = 3600.0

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
    """Waits for sockets and timers. One thread at a time runs it, by calling `turn`.

    Only `post`, `stop` and `join` are for other threads. An exception from a callback is logged,
    and the loop goes on. `on_exit` is told when it ends, and of the failure if it was not stopped.
    """

    _is_finalizing = staticmethod(sys.is_finalizing)

    def __init__(self, on_exit: Callable[[BaseException | None], None]) -> None:
        # The connections of one loop take turns with this buffer.
        self.read_buffer = memoryview(bytearray(_READ_BYTES))
        self.has_ended = False
        self._epoll = select.epoll()
        self._poller = Poller(self._epoll.poll)
        self._on_exit: Callable[[BaseException | None], None] | None = on_exit
        self._watched: dict[int, Callable[[int], None]] = {}
        self._posted: deque[Callable[[], object]] = deque()
        self._timers: list[tuple[float, int, Callable[[], object]]] = []
        self._order = itertools.count()
        self._is_stopping = False
        self._wake_ups: _Pipe | None = _Pipe()
        self._wake_reader = self._wake_ups.reader
        self._epoll.register(self._wake_reader, READ)
        self._watched[self._wake_reader] = self._run_posted
        self._thread: threading.Thread | None = None
        self._turning_thread: int | None = None
        self._ended = threading.Event()

    def start(self) -> None:
        """Runs the loop on a thread of its own."""
        thread = threading.Thread(target=self._run, name="hurray4j-io", daemon=True)
        thread.start()
        self._thread = thread

    def post(self, callback: Callable[[], object]) -> None:
        """Runs `callback` in the loop, unless that has ended. Finalizers may call this."""
        pipe = self._wake_ups
        if pipe is not None and not self._is_finalizing():
            self._posted.append(callback)
            try:
                os.write(pipe.writer, b"\0")
            except BlockingIOError:
                pass  # The pipe is full of wake-ups already.

    def wake(self) -> None:
        """Ends the turn that is waiting, or else the next one."""
        self.post(lambda: None)

    def stop(self) -> None:
        self._is_stopping = True
        self.wake()

    def end(self) -> None:
        """Stops a loop that no other thread is running."""
        self._is_stopping = True
        if not self.has_ended:
            self.turn(may_wait=False)

    def join(self, timeout: float | None = None) -> bool:
        """Returns whether the loop has ended. A callback of the loop does not wait."""
        is_callback = self._turning_thread == threading.get_ident()
        if not (self.has_ended or is_callback or self._is_finalizing()):
            if self._ended.wait(timeout) and self._thread is not None:
                self._thread.join()
        return self.has_ended

    def call_later(self, seconds: float, callback: Callable[[], object]) -> None:
        heapq.heappush(self._timers, (time.monotonic() + seconds, next(self._order), callback))

    def watch(self, channel: socket.socket, events: int, callback: Callable[[int], None]) -> None:
        """Replaces the events for which `callback` is called. With none, it is forgotten.

        A socket that has broken is reported with events other than READ and WRITE.
        """
        fd = channel.fileno()
        if self._watched.pop(fd, None) is not None:
            self._epoll.unregister(fd)
        if events:
            self._epoll.register(fd, events)
            self._watched[fd] = callback

    def turn(self, may_wait: bool = True, may_spin: bool = False) -> None:
        """Runs the callbacks of the next events, and of the timers that are due."""
        timers, watched = self._timers, self._watched
        self._turning_thread = threading.get_ident()
        try:
            timeout = timers[0][0] - time.monotonic() if timers else _LONGEST_WAIT_SECONDS
            if timeout <= 0 or not may_wait:
                ready = self._epoll.poll(0, MAX_EVENTS)
            elif may_spin:
                ready = self._poller.wait(timeout)
            else:
                ready = self._epoll.poll(timeout, MAX_EVENTS)
            for fd, events in ready:
                if fd in watched:
                    try:
                        watched[fd](events)
                    except Exception:
                        log.exception("the event loop could not handle an event")
            if timeout <= 0:
                now = time.monotonic()
                while timers and timers[0][0] <= now:
                    _run_logged(heapq.heappop(timers)[2])
            if self._is_stopping:
                self._end(None)
        except BaseException as failure:
            self._end(failure)
            raise
        finally:
            self._turning_thread = None

    def abandon(self) -> None:
        """Closes the descriptors. In a forked child this leaves the parent's loop as it is."""
        self.has_ended = True
        self._epoll.close()
        self._wake_ups = self._on_exit = None
        self._watched.clear()
        self._posted.clear()
        self._timers.clear()

    def _run(self) -> None:
        while not self.has_ended:
            self.turn()

    def _end(self, failure: BaseException | None) -> None:
        on_exit, self._on_exit = self._on_exit, None
        try:
            if on_exit is not None:
                on_exit(failure)
        finally:
            self.abandon()
            self._ended.set()

    def _run_posted(self, events: int) -> None:
        os.read(self._wake_reader, 4096)
        for _ in range(len(self._posted)):
            _run_logged(self._posted.popleft())


def _run_logged(callback: Callable[[], object]) -> None:
    try:
        callback()
    except Exception:
        log.exception("a task of the event loop failed")
