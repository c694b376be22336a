"""Joins a session to its socket."""

import logging
import socket
import threading
import time
from collections.abc import Callable
from selectors import EVENT_READ, EVENT_WRITE
from typing import Any, Generic, TypeVar

from .._memory.forks import FORKS
from .._memory.host_memory import HostMemory
from .._protocol.outbox import Chunk
from .._protocol.session import Session
from .._protocol.watchdog import Watchdog
from ..errors import refusal
from .loop import Loop
from .tls import TlsLayer

HANDSHAKE_SECONDS = 10.0
DRAIN_SECONDS = 30.0

# A release waits this long for another message to travel with.
_RELEASE_SECONDS = 0.002
# No event says that a full side channel has room again, so it is tried this often.
_RETRY_SECONDS = 0.005
# Closing a socket at once could make the peer lose what it has not yet read.
_LINGER_SECONDS = 1.0
# One thread writes no more than this before it lets others have the connection.
_TURN_BYTES = 2 << 20
_NO_SIGNAL = getattr(socket, "MSG_NOSIGNAL", 0)

log = logging.getLogger("hurray4j")

_Session = TypeVar("_Session", bound=Session[Any])


class Connection(Generic[_Session]):
    """Any thread may act on the session, within `with connection as session`.

    On leaving that block the same thread writes as much as the socket takes without waiting, and
    passes the session's events to `on_event`. The loop's thread reads, and writes the rest.
    """

    def __init__(
        self,
        loop: Loop,
        channel: socket.socket,
        tls: TlsLayer | None,
        memory: HostMemory,
        session: _Session,
        stall_timeout: float,
        on_event: Callable[[Any], None],
        on_closed: Callable[[], None],
    ) -> None:
        self.loop, self.tls, self.memory, self.session = loop, tls, memory, session
        self.is_inherited = False
        self._socket = channel
        self._on_event, self._on_closed = on_event, on_closed
        self._lock = threading.Lock()
        self._watchdog = Watchdog(stall_timeout)
        self._unsent: list[Chunk] = []
        self._read = self._written = 0
        self._interest = 0
        self._has_more = self._is_flush_due = self._cannot_write = False
        self._is_ending = self._is_closed = False
        self._expiry = float("inf")
        channel.setblocking(False)
        memory.on_lease_end = lambda: self._flush_within(_RELEASE_SECONDS)
        FORKS.register(self)

    def start(self) -> None:
        """Runs on the loop's thread, or before that starts."""
        self._handshake_deadline = time.monotonic() + HANDSHAKE_SECONDS
        self._watch()
        self.loop.call_later(self._watchdog.interval, self._tick)

    def __enter__(self) -> _Session:
        if self.is_inherited:
            raise ConnectionError("this connection belongs to the parent process; open another")
        self._lock.acquire()
        return self.session

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        session = self.session
        try:
            if kind is not None:
                self._interrupt(kind)
            self._flush()
        except BaseException as interruption:
            self._interrupt(type(interruption))
            raise
        finally:
            events, session.events = session.events, []
            self._lock.release()
            for event in events:
                self._on_event(event)

    def stop_borrowing(self) -> None:
        """Copies the unsent part of a frame, whose owner may now change it. It needs the lock."""
        self._unsent = [bytes(chunk) for chunk in self._unsent]

    def expire_at(self, deadline: float) -> None:
        """Has the session check its deadlines at that time. It runs on the loop's thread."""
        delay = deadline - time.monotonic()
        if deadline < self._expiry and delay <= 2 * self._watchdog.interval:
            self._expiry = deadline
            self.loop.call_later(delay, self._expire)

    def close(self, failure: OSError) -> None:
        """Ends the connection at once. It runs on the loop's thread."""
        if self._is_closed:
            return
        with self as session:
            session.fail(failure)
            self._is_closed = True
            self.loop.watch(self._socket, 0, self._on_ready)
            self.memory.pool.close()
            self._release_resources()
        self._on_closed()

    def before_fork(self) -> None:
        self.memory.allocations.freeze_all()

    def after_fork_in_child(self) -> None:
        """Closes the child's descriptors, so that the peer still notices if the parent dies."""
        self.is_inherited = self._is_closed = True
        self.memory.allocations.freeze_all()
        self.memory.pool.abandon()
        self._release_resources()
        self.loop.abandon()

    def _release_resources(self) -> None:
        self._socket.close()
        self.memory.close()
        self.session.lent.clear()
        self._unsent = []

    def _interrupt(self, kind: type[BaseException]) -> None:
        """Ends the connection after an exception that may have come in the middle of a message."""
        failure = ConnectionAbortedError(f"the connection was interrupted by {kind.__name__}")
        self._cannot_write = True
        self.session.fail(failure)
        self.loop.post(lambda: self.close(failure))

    def _flush(self) -> None:
        if self._is_closed:
            return
        session = self.session
        try:
            self._write()
        except ConnectionError as broken:
            session.fail(broken)  # The side channel has broken.
        if self._wanted_events() != self._interest:
            self.loop.post(self._watch)
        if session.outbox.open_transfers and not self._has_more:
            self._flush_within(_RETRY_SECONDS)
        is_drained = session.is_draining and session.is_idle and not self._has_more
        if (session.failure or is_drained) and not self._is_ending:
            self._is_ending = True
            self.loop.post(self._linger)

    def _write(self) -> None:
        stop = self._written + _TURN_BYTES
        self._has_more = False
        while not self._cannot_write:
            unsent = self._unsent = self._unsent or self._take_output()
            if not unsent:
                return
            try:
                sent = 0 if self._written > stop else self._socket.sendmsg(unsent, (), _NO_SIGNAL)
            except BlockingIOError:
                sent = 0
            except OSError:
                # The peer has gone. Its last answers can still be read, and the end follows them.
                self._cannot_write = True
                return
            self._written += sent
            while unsent and sent >= len(unsent[0]):
                sent -= len(unsent.pop(0))
            if unsent:
                unsent[0] = memoryview(unsent[0])[sent:]
                self._has_more = True
                return

    def _take_output(self) -> list[Chunk]:
        if self.tls is None:
            return self.session.take_output()
        return self.tls.encrypt(self.session.take_output() if self.tls.is_ready else [])

    def _wanted_events(self) -> int:
        reads = self.session.wants_input or self._cannot_write or self._is_ending
        return (EVENT_READ if reads else 0) | (EVENT_WRITE if self._has_more else 0)

    def _watch(self) -> None:
        with self._lock:
            if not self._is_closed and self._wanted_events() != self._interest:
                self._interest = self._wanted_events()
                self.loop.watch(self._socket, self._interest, self._on_ready)

    def _on_ready(self, events: int) -> None:
        if self._is_closed:
            return
        buffer, size = self.loop.read_buffer, 0
        if events & EVENT_READ:
            try:
                size = self._socket.recv_into(buffer)
                if size == 0:
                    raise ConnectionResetError("the peer closed the connection")
            except BlockingIOError:
                pass
            except OSError as failure:
                reason = f"the connection broke: {failure.strerror}" if failure.errno else failure
                self.close(ConnectionResetError(str(reason)))
                return
        try:
            with self as session:
                self._read += size
                if size and session.failure is None:
                    self._receive(buffer[:size])
        except Exception:
            log.exception("a connection failed, and is closed")
            self.close(ConnectionAbortedError("the connection failed unexpectedly"))

    def _receive(self, data: memoryview) -> None:
        if self.tls is None:
            self.session.receive(data)
            return
        try:
            for plain in self.tls.decrypt(data):
                self.session.receive(plain)
        except OSError as failure:
            self.tls.is_ready = False
            self.session.fail(ConnectionError(f"TLS failed: {failure}"))

    def _flush_within(self, seconds: float) -> None:
        """Finalizers call this, so it leaves the lock and the socket to the loop's thread."""
        if not self._is_flush_due:
            self._is_flush_due = True
            self.loop.post(lambda: self.loop.call_later(seconds, self._flush_due))

    def _flush_due(self) -> None:
        self._is_flush_due = False
        with self:
            pass

    def _tick(self) -> None:
        if self._is_closed:
            return
        self.memory.pool.trim()
        with self as session:
            if session.is_greeted:
                is_blocked = self._has_more or session.outbox.open_transfers > 0
                self._watchdog.check(session, self._read, self._written, is_blocked)
            elif time.monotonic() > self._handshake_deadline:
                text = f"the handshake took more than {HANDSHAKE_SECONDS:g} s"
                session.abort(refusal("CONNECTION_STALLED", text))
        self._expire()
        self.loop.call_later(self._watchdog.interval, self._tick)

    def _expire(self) -> None:
        now = time.monotonic()
        with self as session:
            deadline = session.expire(now)
        if self._expiry <= now:
            self._expiry = float("inf")
        if deadline is not None:
            self.expire_at(deadline)

    def _linger(self) -> None:
        """Stops writing, and waits a moment for the peer to close its end."""
        closed = ConnectionError("the connection is closed")
        with self as session:
            session.fail(closed)
            self._cannot_write = True
            try:
                self._socket.shutdown(socket.SHUT_WR)
            except OSError:
                pass  # The peer has gone already.
        # A peer that has stalled will not close its end.
        is_stalled = str(self.session.failure).startswith("CONNECTION_STALLED")
        self.loop.call_later(0 if is_stalled else _LINGER_SECONDS, lambda: self.close(closed))
