"""A client's connection, and its I/O thread."""

import math
import os
import socket
import ssl
import threading
import time
from collections.abc import Iterable

from .._memory import libc
from .._memory.budget import Budget, half_of_memory
from .._memory.gpu_outgoing import await_written
from .._memory.host_memory import HostMemory
from .._memory.side_channel import TOKEN_BYTES
from .._net import addresses, connector
from .._net.addresses import AddressLike, TcpAddress, UnixAddress
from .._net.connection import DRAIN_SECONDS, HANDSHAKE_SECONDS, Connection, State
from .._net.loop import Loop
from .._net.tls import TlsLayer
from .._net.users import user_ids
from .._protocol import client_session
from .._protocol.client_session import ClientSession, Operation
from ..errors import HurrayError, refusal
from .caller_reads import CallerReads
from .held_signals import uninterrupted


class Link:
    """Connects, and shakes hands. The arguments are those of Client."""

    def __init__(
        self,
        address: AddressLike,
        timeout: float | None,
        max_bytes: int | None,
        max_held_bytes: int | None,
        tls: ssl.SSLContext | None,
        users: Iterable[str | int],
        stall_timeout: float,
    ) -> None:
        self.address = addresses.parse(address)
        self.idle_timeout = checked_seconds("timeout", timeout)
        if not stall_timeout > 0:
            raise ValueError(f"stall_timeout is {stall_timeout}; it must be more than 0")
        self.copy_reason: str | None = "only a Unix socket shares memory"
        patience = min(self.idle_timeout or math.inf, HANDSHAKE_SECONDS)
        layer = _tls_layer(self.address, tls)
        held = half_of_memory() if max_held_bytes is None else max_held_bytes
        self.memory = HostMemory(Budget(held, max_bytes))
        self.session = ClientSession(self.memory)
        channel = connector.connect(self.address, patience, user_ids(users))
        try:
            self._loop = loop = Loop(self._on_loop_exit)
        except BaseException:
            channel.close()
            raise
        self._connection = Connection(
            loop, channel, layer, self.memory, self.session, stall_timeout, _notify, loop.stop
        )
        self._caller_reads = CallerReads(self._connection, channel.fileno())
        self._connection.start()
        loop.start()
        try:
            self._shake_hands(client_session.hello(self.memory.gpu.is_usable()), patience)
            if isinstance(self.address, UnixAddress):
                self.copy_reason = self._attach(self.address, channel, patience)
        except BaseException:
            self.abort()
            self.join()
            raise

    def check_open(self) -> None:
        if self._connection.state is State.INHERITED:
            raise ConnectionError("this client belongs to the parent process; open another")
        if self.session.failure is not None or self.session.is_draining:
            raise self.session.closed_error()

    def start(self, operation: Operation) -> None:
        """Starts an operation whose caller will not read its answer."""
        uninterrupted(self._connection.act, self._start_for_loop, operation)

    def time_out(self, operation: Operation, timeout: float | None) -> None:
        """Cancels an operation whose waits are over."""
        seconds = (self.idle_timeout or 0) if timeout is None else timeout
        late = refusal("DEADLINE_EXCEEDED", f"there was no answer within {seconds:.3g} s")
        uninterrupted(self._connection.act, self._cancel, operation, late)

    def give_up(self, operation: Operation) -> None:
        """Cancels an operation whose caller has been interrupted."""
        error = refusal("TRANSFER_CANCELLED", "the client gave it up")
        uninterrupted(self._connection.act, self._cancel, operation, error)

    def run(self, operation: Operation, timeout: float | None, may_idle: bool = False) -> None:
        """Starts an operation, and returns once it is done. Unless it `may_idle`, the client's
        own timeout applies where it has none."""
        started = time.monotonic()
        if self.memory.gpu.is_used:
            await_written(operation.items)
        try:
            uninterrupted(self._start_and_read, operation)
            if not operation.is_done:
                left = timeout and max(0.0, started + timeout - time.monotonic())
                self._sleep(operation, self.waits(operation, left, may_idle))
                if not operation.is_done:
                    self.time_out(operation, timeout)
        finally:
            if not operation.is_done:
                self.give_up(operation)
        self._caller_reads.offer()

    def waits(
        self, operation: Operation, timeout: float | None, may_idle: bool
    ) -> Iterable[float | None]:
        """Yields how long to wait, again and again until the operation has timed out."""
        operation.has_timeout = timeout is not None
        if timeout is not None or self.idle_timeout is None or may_idle:
            yield timeout
            return
        before = None
        while before != (before := self.session.progress_of(operation)):
            yield self.idle_timeout

    def drain(self) -> None:
        """Begins to close. The connection ends once what changes a store is answered."""
        if self._connection.state is State.INHERITED:
            return
        if self._connection.is_locked_by_this_thread:
            self._loop.post(self.drain)
        else:
            uninterrupted(self._connection.act, self._drain)
            self._loop.post(lambda: self._loop.call_later(DRAIN_SECONDS, self._loop.stop))

    def abort(self) -> None:
        """Ends the connection. A finalizer may call this."""
        self._loop.stop()

    def join(self) -> None:
        if not self._connection.is_locked_by_this_thread:
            self._loop.join()

    def _start_for_loop(self, operation: Operation) -> None:
        self.session.start(operation)
        self._connection.loop_reads = True

    def _start_and_read(self, operation: Operation) -> None:
        if self._connection.act(self._start_and_claim, operation):
            self._caller_reads.read(operation)

    def _start_and_claim(self, operation: Operation) -> bool:
        self.session.start(operation)
        return self._caller_reads.claim()

    def _sleep(self, operation: Operation, waits: Iterable[float | None]) -> None:
        done = threading.Lock()
        done.acquire()
        operation.on_done = done.release
        for seconds in waits:
            if operation.is_done or done.acquire(timeout=-1 if seconds is None else seconds):
                return

    def _cancel(self, operation: Operation, error: Exception) -> None:
        self.session.cancel(operation, error)
        self._connection.io.stop_borrowing()

    def _drain(self) -> None:
        self.session.drain()
        self._connection.io.stop_borrowing()
        self._connection.loop_reads = True

    def _on_loop_exit(self, failure: BaseException | None) -> None:
        reason = f"the I/O thread failed: {failure!r}" if failure else "the client is closed"
        self._connection.close(ConnectionError(reason))

    def _shake_hands(self, operation: Operation, timeout: float) -> HurrayError | None:
        """Returns the server's refusal, if it refuses."""
        self.run(operation, timeout)
        error, operation.error = operation.error, None
        if isinstance(error, OSError):
            kind = type(error) if isinstance(error, ConnectionError) else ConnectionAbortedError
            raise kind(f"cannot connect to {self.address}: {error}")
        return error if isinstance(error, HurrayError) else None

    def _attach(self, address: UnixAddress, main: socket.socket, timeout: float) -> str | None:
        """Returns why memory cannot be shared, or None once it is."""
        if reason := libc.why_unavailable():
            return reason
        token = os.urandom(TOKEN_BYTES)
        try:
            channel = connector.connect_side_channel(address, main, token, timeout)
        except OSError as failure:
            return f"cannot use the side channel {address.side_channel}: {failure}"
        uninterrupted(self._connection.act, self._use_side_channel, channel)
        refused = self._shake_hands(client_session.attach(token, self.memory.gpu.offer()), timeout)
        if refused is None:
            return None
        uninterrupted(self._connection.act, self.memory.close_side_channel)
        return str(refused)

    def _use_side_channel(self, channel: socket.socket) -> None:
        if self.session.failure is None:
            self.memory.use_side_channel(channel)
        else:
            channel.close()


def checked_seconds(name: str, seconds: float | None) -> float | None:
    """Returns None for a wait without end."""
    if seconds is not None and not seconds >= 0:
        raise ValueError(f"{name} is {seconds}; it must be 0 or more seconds, or None")
    return None if seconds is None or seconds > threading.TIMEOUT_MAX / 2 else seconds


def _notify(operation: Operation) -> None:
    if operation.on_done is not None:
        operation.on_done()


def _tls_layer(address: addresses.Address, context: ssl.SSLContext | None) -> TlsLayer | None:
    if isinstance(address, TcpAddress) and address.is_tls:
        return TlsLayer(context or ssl.create_default_context(), address.host)
    if context is not None:
        raise ValueError(f"tls is given, and {address} is not a tls:// address")
    return None
