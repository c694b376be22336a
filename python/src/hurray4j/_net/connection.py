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

# A release waits this long for another message to travel with. No event says that a full side
# channel has room again, so that is also tried this often.
_FLUSH_SECONDS = 0.005
# Closing a socket at once could make the peer lose what it has not yet read.
_LINGER_SECONDS = 1.0
# One thread writes no more than this before it lets others have the connection.
_TURN_BYTES = 2 << 20
_NO_SIGNAL = getattr(socket, "MSG_NOSIGNAL", 0)

log = logging.getLogger("hurray4j")

_Session = TypeVar("_Session", bound=Session[Any])
_Result = TypeVar("_Result")


class Connection(Generic[_Session]):
    """Any thread may use the session, through `act`.

    The loop's thread writes what the socket did not take at once, and reads while `loop_reads`.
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
        self.loop_reads = True
        self._socket = channel
        self._on_event, self._on_closed = on_event, on_closed
        self._lock = threading.RLock()
        self._watchdog = Watchdog(stall_timeout)
        self._unsent: list[Chunk] = []
        self._read = self._written = 0
        self._interest = 0
        self._has_more = self._is_flush_due = self._cannot_write = False
        self._is_acting = self._is_ending = self._is_closed = False
        self._expiry = float("inf")
        channel.setblocking(False)
        memory.on_lease_end = self._flush_soon
        FORKS.register(self)

    def start(self) -> None:
        """Runs on the loop's thread, or before that starts."""
        self._handshake_deadline = time.monotonic() + HANDSHAKE_SECONDS
        self._watch()
        self.loop.call_later(self._watchdog.interval, self._tick)

    def act(self, action: Callable[..., _Result], *arguments: object) -> _Result:
        """Runs `action` with the lock, and writes as much as the socket takes without waiting.
        Then, without the lock, it passes the session's events to `on_event`."""
        if self.is_inherited:
            raise ConnectionError("this connection belongs to the parent process; open another")
        session, events = self.session, None
        try:
            with self._lock:
                if self._is_acting:
                    raise RuntimeError("a signal handler used the client that it had interrupted")
                try:
                    self._is_acting = True
                    result = action(*arguments)
                    self._flush()
                    return result
                except BaseException as interruption:
                    self._interrupt(type(interruption))
                    raise
                finally:
                    self._is_acting = False
                    if session.events:
                        events, session.events = session.events, []
        finally:
            if events:
                for event in events:
                    self._on_event(event)

    @property
    def is_locked_by_this_thread(self) -> bool:
        """Whether a signal handler has interrupted `act`."""
        return bool(self._lock._is_owned())  # type: ignore[attr-defined]

    def read(self) -> None:
        """Gives the session what the socket has, without waiting. It needs the lock."""
        if self._is_closed:
            return
        buffer = self.loop.read_buffer
        try:
            size = self._socket.recv_into(buffer)
        except BlockingIOError:
            return
        except OSError as failure:
            if failure.errno is None:
                raise  # A signal handler has raised it.
            self._end(ConnectionResetError(f"the connection broke: {failure.strerror}"))
            return
        self._read += size
        if size == 0:
            self._end(ConnectionResetError("the peer closed the connection"))
        elif self.tls is None:
            self.session.receive(buffer[:size])
        elif self.session.failure is None:
            self._decrypt(self.tls, buffer[:size])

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
        if not self._is_closed:
            self.act(self._close, failure)
            self._on_closed()

    def before_fork(self) -> None:
        self.memory.allocations.freeze_all()

    def after_fork_in_child(self) -> None:
        """Closes the child's descriptors, so that the peer still notices if the parent dies."""
        self.is_inherited = self._is_closed = True
        self.memory.allocations.freeze_all_in_child()
        self._release_resources()
        self.loop.abandon()

    def _close(self, failure: OSError) -> None:
        self.session.fail(failure)
        self._is_closed = True
        self.loop.watch(self._socket, 0, self._on_ready)
        self._release_resources()

    def _release_resources(self) -> None:
        self._socket.close()
        self.memory.close()
        self.session.lent.clear()
        self._unsent = []

    def _interrupt(self, kind: type[BaseException]) -> None:
        """Ends the connection after an exception that may have come in the middle of a message."""
        self._end(ConnectionAbortedError(f"the connection was interrupted by {kind.__name__}"))

    def _end(self, failure: OSError) -> None:
        self._cannot_write = True
        self.session.fail(failure)
        self.loop.post(lambda: self.close(failure))

    def _flush(self) -> None:
        if self._is_closed:
            return
        session = self.session
        if self._has_more or self.tls or session.has_output():
            try:
                self._write()
            except ConnectionError as broken:
                session.fail(broken)  # The side channel has broken.
            # The peer is at work now, so this costs it no time.
            self.memory.tidy()
            if not self._has_more and session.outbox.turns:
                self._flush_soon()
        if self._wanted_events() != self._interest:
            self.loop.post(self._watch)
        if session.failure or (session.is_draining and session.is_idle and not self._has_more):
            if not self._is_ending:
                self._is_ending = True
                self.loop.post(self._linger)

    def _write(self) -> None:
        stop, channel = self._written + _TURN_BYTES, self._socket
        self._has_more = False
        while not self._cannot_write:
            unsent = self._unsent = self._unsent or self._take_output()
            if not unsent:
                return
            try:
                if self._written > stop:
                    sent = 0
                elif len(unsent) == 1:
                    sent = channel.send(unsent[0], _NO_SIGNAL)
                else:
                    sent = channel.sendmsg(unsent, (), _NO_SIGNAL)
            except BlockingIOError:
                sent = 0
            except OSError:
                # The peer has gone. Its last answers can still be read, and the end follows them.
                self._cannot_write = True
                return
            self._written += sent
            while unsent and sent >= (size := len(unsent[0])):
                sent -= size
                del unsent[0]
            if unsent:
                unsent[0] = memoryview(unsent[0])[sent:]
                self._has_more = True
                return
            if not (self.tls or self.session.has_output()):
                return

    def _take_output(self) -> list[Chunk]:
        if self.tls is None:
            return self.session.take_output()
        return self.tls.encrypt(self.session.take_output() if self.tls.is_ready else [])

    def _wanted_events(self) -> int:
        if self._cannot_write or self._is_ending:
            return EVENT_READ | (EVENT_WRITE if self._has_more else 0)
        if self._has_more:
            return EVENT_WRITE | (EVENT_READ if self.loop_reads and self.session.wants_input else 0)
        return EVENT_READ if self.loop_reads else 0

    def _watch(self) -> None:
        with self._lock:
            if not self._is_closed and self._wanted_events() != self._interest:
                self._interest = self._wanted_events()
                self.loop.watch(self._socket, self._interest, self._on_ready)

    def _on_ready(self, events: int) -> None:
        try:
            self.act(self._read_if_wanted if events & EVENT_READ else _nothing)
        except Exception:
            log.exception("a connection failed, and is closed")
            self.close(ConnectionAbortedError("the connection failed unexpectedly"))

    def _read_if_wanted(self) -> None:
        if self.loop_reads or self._cannot_write or self._is_ending:
            self.read()

    def _decrypt(self, tls: TlsLayer, data: memoryview) -> None:
        try:
            for plain in tls.decrypt(data):
                self.session.receive(plain)
        except OSError as failure:
            tls.is_ready = False
            self.session.fail(ConnectionError(f"TLS failed: {failure}"))

    def _flush_soon(self) -> None:
        """Finalizers call this, so it leaves the lock and the socket to the loop's thread."""
        if not self._is_flush_due:
            self._is_flush_due = True
            self.loop.post(lambda: self.loop.call_later(_FLUSH_SECONDS, self._flush_due))

    def _flush_due(self) -> None:
        self._is_flush_due = False
        self.act(_nothing)

    def _tick(self) -> None:
        if not self._is_closed:
            self.memory.trim()
            self.act(self._check_peer)
            self._expire()
            self.loop.call_later(self._watchdog.interval, self._tick)

    def _check_peer(self) -> None:
        if self.session.is_greeted:
            is_blocked = self._has_more or bool(self.session.outbox.turns)
            self._watchdog.check(self.session, self._read, self._written, is_blocked)
        elif time.monotonic() > self._handshake_deadline:
            text = f"the handshake took more than {HANDSHAKE_SECONDS:g} s"
            self.session.abort(refusal("CONNECTION_STALLED", text))

    def _expire(self) -> None:
        now = time.monotonic()
        deadline = self.act(self.session.expire, now)
        if self._expiry <= now:
            self._expiry = float("inf")
        if deadline is not None:
            self.expire_at(deadline)

    def _linger(self) -> None:
        """Stops writing, and waits a moment for the peer to close its end."""
        closed = ConnectionError("the connection is closed")
        self.act(self._stop_writing, closed)
        # A peer that has stalled will not close its end.
        is_stalled = str(self.session.failure).startswith("CONNECTION_STALLED")
        self.loop.call_later(0 if is_stalled else _LINGER_SECONDS, lambda: self.close(closed))

    def _stop_writing(self, failure: OSError) -> None:
        self.session.fail(failure)
        self._cannot_write = True
        try:
            self._socket.shutdown(socket.SHUT_WR)
        except OSError:
            pass  # The peer has gone already.


def _nothing() -> None:
    pass
