"""Joins a session to its socket, its loop and its timers."""

import enum
import logging
import math
import socket
import threading
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from .._memory.forks import FORKS
from .._memory.host_memory import HostMemory
from .._protocol.session import Session
from .._protocol.watchdog import Watchdog
from ..errors import refusal
from .loop import READ, WRITE, Loop
from .socket_io import SocketIo
from .tls import TlsLayer

HANDSHAKE_SECONDS = 10.0
DRAIN_SECONDS = 30.0

# A release waits this long for another message to travel with. No event says that a full side
# channel has room again, so that is also tried this often.
_FLUSH_SECONDS = 0.005
# Closing a socket at once could make the peer lose what it has not yet read.
_LINGER_SECONDS = 1.0

log = logging.getLogger("hurray4j")

_Session = TypeVar("_Session", bound=Session[Any])
_Result = TypeVar("_Result")


class State(enum.IntEnum):
    """A connection only moves down this list, and may skip states."""

    OPEN = enum.auto()
    # A write has failed. The peer's last answers can still be read, and its end follows them.
    UNWRITABLE = enum.auto()
    # The session has failed or drained, and its last messages are being written.
    FLUSHING = enum.auto()
    # Nothing more is written. The socket closes when the peer's does, or after a moment.
    LINGERING = enum.auto()
    CLOSED = enum.auto()
    # This is a forked child's copy of its parent's connection.
    INHERITED = enum.auto()


_OPEN, _FLUSHING, _CLOSED, _INHERITED = State.OPEN, State.FLUSHING, State.CLOSED, State.INHERITED


class Connection(Generic[_Session]):
    """Any thread may use the session, through `act`.

    The loop writes what the socket did not take at once, and reads while `loop_reads`.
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
        self.loop, self.memory, self.session = loop, memory, session
        self.io = SocketIo(channel, tls, session)
        self.state = _OPEN
        self.loop_reads = True
        self._on_event, self._on_closed = on_event, on_closed
        self._lock = threading.RLock()
        self._is_acting = False
        self._watchdog = Watchdog(stall_timeout)
        self._handshake_deadline = time.monotonic() + HANDSHAKE_SECONDS
        self._watched_events = 0
        self._is_flush_due = False
        self._expiry = math.inf
        memory.on_lease_end = self._flush_soon
        FORKS.register(self)

    def start(self) -> None:
        """Runs in the loop, or before that starts."""
        self._watch()
        self.loop.call_later(self._watchdog.interval, self._tick)

    def act(self, action: Callable[..., _Result], *arguments: object) -> _Result:
        """Runs `action` with the lock, and writes as much as the socket takes without waiting.
        Then, without the lock, it passes the session's events to `on_event`."""
        if self.state is _INHERITED:
            raise ConnectionError("this connection belongs to the parent process; open another")
        session, events = self.session, None
        try:
            with self._lock:
                if self._is_acting:
                    raise RuntimeError("a finalizer used the client that it had interrupted")
                try:
                    self._is_acting = True
                    result = action(*arguments)
                    self._flush()
                    return result
                except BaseException as failure:
                    # It may have come in the middle of a message.
                    kind = type(failure).__name__
                    self._end(ConnectionAbortedError(f"the connection was interrupted by {kind}"))
                    raise
                finally:
                    self._is_acting = False
                    if session.events:
                        events, session.events = session.events, []
        finally:
            if events:
                for event in events:
                    try:
                        self._on_event(event)
                    except Exception:
                        log.exception("an event of a connection could not be handled")

    def queue(self, action: Callable[..., object], *arguments: object) -> None:
        """As `act`, but what is queued may wait for a later `act`, or for a few milliseconds."""
        if self.state is _OPEN:
            with self._lock:
                action(*arguments)
            self._flush_soon()
        else:
            self.act(action, *arguments)

    @property
    def is_locked_by_this_thread(self) -> bool:
        """Whether a finalizer has interrupted `act`."""
        return bool(self._lock._is_owned())  # type: ignore[attr-defined]

    def read(self) -> None:
        """Gives the session what the socket has, without waiting. It needs the lock."""
        if self.state < _CLOSED and (ending := self.io.read(self.loop.read_buffer)):
            self._end(ending)

    def expire_at(self, deadline: float) -> None:
        """Has the session check its deadlines at that time. It runs in the loop."""
        if deadline < self._expiry:
            delay = deadline - time.monotonic()
            if delay <= 2 * self._watchdog.interval:
                self._expiry = deadline
                self.loop.call_later(delay, self._expire)

    def close(self, failure: OSError) -> None:
        """Ends the connection at once. It runs in the loop."""
        if self.state < _CLOSED:
            try:
                self.act(self._close, failure)
            finally:
                self._on_closed()

    def before_fork(self) -> None:
        pass

    def after_fork_in_child(self) -> None:
        """Closes the child's descriptors, so that the peer still notices if the parent dies."""
        self.state = _INHERITED
        self._release_resources()
        self.loop.abandon()

    def _advance(self, state: State) -> None:
        self.state = max(self.state, state)

    def _end(self, failure: OSError) -> None:
        self._advance(State.LINGERING)
        self.loop.post(lambda: self.close(failure))
        self.session.fail(failure)

    def _linger(self) -> None:
        closed = ConnectionError("the connection is closed")
        self.act(self._stop_writing, closed)
        # A peer that has stalled will not close its end.
        is_stalled = str(self.session.failure).startswith("CONNECTION_STALLED")
        self.loop.call_later(0 if is_stalled else _LINGER_SECONDS, lambda: self.close(closed))

    def _stop_writing(self, failure: OSError) -> None:
        self._advance(State.LINGERING)
        self.session.fail(failure)
        self.io.shut_down_output()

    def _close(self, failure: OSError) -> None:
        self._advance(_CLOSED)
        self.session.fail(failure)
        self.loop.watch(self.io.socket, 0, self._on_ready)
        self._release_resources()

    def _release_resources(self) -> None:
        self.io.close()
        self.memory.close()
        self.session.lent.clear()

    def _flush(self) -> None:
        state, session, io = self.state, self.session, self.io
        if state is _OPEN or state is _FLUSHING:
            outbox = session.outbox
            # News of the memory travels with other output, or when its own flush is due.
            if outbox.ready or outbox.turns or io.is_backed_up or io.tls:
                if not io.write():
                    self._advance(State.UNWRITABLE)
                # The peer is at work now, so this costs it no time.
                self.memory.tidy()
                if outbox.turns and not io.is_backed_up:
                    self._flush_soon()
        elif state >= _CLOSED:
            return
        elif state is State.UNWRITABLE and not session.wants_input:
            self._end(ConnectionResetError("the peer goes on asking, and takes no answers"))
        if session.failure or (session.is_draining and session.is_idle and not io.is_backed_up):
            if state < _FLUSHING:
                self._advance(_FLUSHING)
                self.loop.post(self._linger)
        if self._wanted_events() != self._watched_events:
            self.loop.post(self._watch)

    def _wanted_events(self) -> int:
        if self.state is not _OPEN:
            return READ | WRITE if self.state is _FLUSHING and self.io.is_backed_up else READ
        if self.io.is_backed_up:
            return READ | WRITE if self.loop_reads and self.session.wants_input else WRITE
        return READ if self.loop_reads else 0

    def _watch(self) -> None:
        with self._lock:
            if self.state < _CLOSED and self._wanted_events() != self._watched_events:
                self._watched_events = self._wanted_events()
                self.loop.watch(self.io.socket, self._watched_events, self._on_ready)

    def _on_ready(self, events: int) -> None:
        is_wanted = self.loop_reads or self.state is not _OPEN
        self.act(self.read if is_wanted and events != WRITE else _nothing)

    def _flush_soon(self) -> None:
        """Finalizers call this, so it leaves the lock and the socket to the loop."""
        if not self._is_flush_due:
            self._is_flush_due = True
            self.loop.post(lambda: self.loop.call_later(_FLUSH_SECONDS, self._flush_due))

    def _flush_due(self) -> None:
        self._is_flush_due = False
        self.act(self.session.queue_news)

    def _tick(self) -> None:
        if self.state < _CLOSED:
            self.loop.call_later(self._watchdog.interval, self._tick)
            self.memory.trim()
            self.act(self.memory.inline_blocks.drop)
            self.act(self._check_peer)
            self._expire()

    def _check_peer(self) -> None:
        io, session = self.io, self.session
        session.queue_news()
        if session.is_greeted:
            is_blocked = io.is_backed_up or bool(session.outbox.turns)
            self._watchdog.check(session, io.bytes_read, io.bytes_written, is_blocked)
            if session.events:  # An operation has been given up, and its arrays are the user's.
                io.stop_borrowing()
        elif time.monotonic() > self._handshake_deadline:
            text = f"the handshake took more than {HANDSHAKE_SECONDS:g} s"
            session.abort(refusal("CONNECTION_STALLED", text))

    def _expire(self) -> None:
        now = time.monotonic()
        deadline = self.act(self.session.expire, now)
        if self._expiry <= now:
            self._expiry = math.inf
        if deadline is not None:
            self.expire_at(deadline)


def _nothing() -> None:
    pass
