"""The server."""

from __future__ import annotations

import asyncio
import atexit
import itertools
import logging
import os
import socket
import ssl
import time
import weakref
from collections.abc import Iterable, Mapping
from functools import partial

from ._memory.budget import Budget, half_of_memory
from ._memory.forks import FORKS
from ._memory.host_memory import HostMemory
from ._net import addresses
from ._net.acceptor import Acceptor
from ._net.addresses import AddressLike, TcpAddress
from ._net.connection import DRAIN_SECONDS, Connection
from ._net.loop import Loop
from ._net.tls import TlsLayer
from ._net.users import user_ids
from ._protocol.server_session import Request, ServerSession, Verb
from ._server import exiting, storing
from ._server.exchange import Exchange
from ._server.methods import Method, Methods
from .call import Peer
from .errors import HurrayError, refusal
from .store import Store

# After an abort, idle threads get this long to end.
_ABORT_SECONDS = 0.1
_ADDRESS_VARIABLE = "HURRAY4J_LISTEN"

log = logging.getLogger("hurray4j")


class Server:
    """Serves `methods` by name, on threads of its own, from when it is made until it is closed.

    A method takes a Call, which maps names to tensors, and returns a mapping from names to arrays,
    or None. It may block, or be `async def`. If it raises, that call alone fails.

    - `address`: the default is the one that a worker pool has put in HURRAY4J_LISTEN.
    - `store`: makes the server take puts, fetches and the store's operations too.
    - `tls`: the context of a tls:// address, with the server's certificate.
    - `users`: who else may connect to a Unix socket, by name or id. Our own user always may.
    - `insecure`: lets plain TCP listen on an address that is not loopback.
    - `max_running_calls`: how many blocking methods run at once. With 1, they all run on one
      thread, and each one's outputs are copied before the next starts.
    - `max_waiting_calls`: how many more calls are admitted. One beyond that is refused.
    - `max_held_bytes`: the limit on the received tensors and the pools of all clients together.
      The default is half of the machine's or the container's memory.
    - `stall_timeout`: a client that stops within a tensor, or stops reading, for this many seconds
      is disconnected.
    - `event_loop`: where `async def` methods run. The default is a loop on a thread of its own.
    """

    def __init__(
        self,
        address: AddressLike | None = None,
        methods: Mapping[str, Method] | None = None,
        *,
        store: Store | None = None,
        tls: ssl.SSLContext | None = None,
        users: Iterable[str | int] = (),
        insecure: bool = False,
        max_running_calls: int = 1,
        max_waiting_calls: int = 4096,
        max_held_bytes: int | None = None,
        stall_timeout: float = 60,
        event_loop: asyncio.AbstractEventLoop | None = None,
    ) -> None:
        if address is None and not (address := os.environ.get(_ADDRESS_VARIABLE)):
            raise ValueError(f"no address is given, and {_ADDRESS_VARIABLE} is not set")
        parsed = addresses.parse(address)
        if (isinstance(parsed, TcpAddress) and parsed.is_tls) != (tls is not None):
            raise ValueError(f"the address is {parsed}; tls is needed for tls://, and only for it")
        if tls is not None:
            TlsLayer(tls)  # Refuses a client's context now, and not at each connection.
        if not stall_timeout > 0:
            raise ValueError(f"stall_timeout is {stall_timeout}; it must be more than 0")
        self._store, self._tls, self._stall_timeout = store, tls, stall_timeout
        self._budget = Budget(half_of_memory() if max_held_bytes is None else max_held_bytes)
        self._connections: dict[int, Connection[ServerSession]] = {}
        self._numbers = itertools.count(1)
        self._is_draining = False
        self._failure: BaseException | None = None
        self._loop = loop = Loop(self._on_loop_exit)
        try:
            self._methods = Methods(
                loop, self._budget, methods or {}, max_running_calls, max_waiting_calls, event_loop
            )
            self._acceptor = Acceptor(parsed, user_ids(users), insecure)
        except BaseException:
            loop.abandon()
            raise
        FORKS.register(self._acceptor)
        _SERVERS.add(self)
        self._acceptor.start(loop, self._on_accept)
        self._start()

    @property
    def address(self) -> str:
        """Where it listens, with the real port, in the form that Client takes."""
        return str(self._acceptor.address)

    def close(self) -> None:
        """Stops listening, and gives the calls and transfers in flight 30 seconds to finish.

        A method that calls this does not wait, since its own call is among them.
        """
        deadline = time.monotonic() + DRAIN_SECONDS
        self._loop.post(self._drain)
        if not self._methods.is_held_up_by_this_thread():
            self._loop.join()
            self._methods.join(deadline)

    def abort(self) -> None:
        """Ends every connection at once. A blocking method runs on, and its answer is dropped."""
        self._loop.stop()
        self._loop.join()
        self._methods.join(time.monotonic() + _ABORT_SECONDS)

    def wait(self, timeout: float | None = None) -> bool:
        """Returns whether the server has been closed, after waiting up to `timeout` seconds.

        It raises RuntimeError if the server has closed itself because its event loop failed.
        """
        is_closed = self._loop.join(timeout)
        if self._failure is not None:
            raise RuntimeError("the server's event loop failed") from self._failure
        return is_closed

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _start(self) -> None:
        try:
            self._methods.runner.start()
        except RuntimeError:  # No thread could be had.
            self._loop.end()
            raise

    def _on_accept(self, channel: socket.socket, user: int | None, address: str | None) -> None:
        peer = Peer(next(self._numbers), user, address, None)
        memory = HostMemory(self._budget, partial(self._acceptor.claim_side_channel, user=user))
        connection = self._connections[peer.connection] = Connection(
            self._loop,
            channel,
            TlsLayer(self._tls) if self._tls else None,
            memory,
            ServerSession(memory),
            self._stall_timeout,
            on_event=partial(self._on_request, peer),
            on_closed=partial(self._on_closed, peer.connection),
        )
        connection.start()

    def _on_request(self, peer: Peer, request: Request) -> None:
        if request.is_cancelled:
            self._methods.withdraw(request)
            on_cancel, request.on_cancel = request.on_cancel, None
            if on_cancel is not None:
                on_cancel()
            return
        connection = self._connections[peer.connection]
        if connection.io.tls is not None:
            peer = peer._replace(certificate=connection.io.tls.certificate)
        if request.envelope.timeout_micros:
            request.deadline = time.monotonic() + request.envelope.timeout_micros / 1e6
            connection.expire_at(request.deadline)
        exchange = Exchange(request, connection, peer)
        try:
            if request.verb is Verb.CALL:
                self._methods.submit(exchange)
            else:
                storing.carry_out(self._store, exchange)
        except HurrayError as error:
            exchange.decline(error)
        except Exception as failure:
            log.exception("a request could not be carried out")
            exchange.decline(refusal("TENSOR_REFUSED", f"the server failed: {failure!r}"))

    def _on_closed(self, number: int) -> None:
        del self._connections[number]
        if self._is_draining and not self._connections:
            self._loop.stop()

    def _drain(self) -> None:
        self._is_draining = True
        self._acceptor.close()
        for connection in list(self._connections.values()):
            connection.act(connection.session.drain)
        self._loop.call_later(DRAIN_SECONDS if self._connections else 0, self._loop.stop)

    def _on_loop_exit(self, failure: BaseException | None) -> None:
        self._failure = failure
        self._acceptor.close()
        for connection in list(self._connections.values()):
            connection.close(ConnectionError("the server is closed"))
        self._methods.stop()


# A server's threads refer to it, so it is here for as long as any of them runs.
_SERVERS: weakref.WeakSet[Server] = weakref.WeakSet()
os.register_at_fork(after_in_child=_SERVERS.clear)


@atexit.register
def _end_servers() -> None:
    for server in list(_SERVERS):
        server.abort()
        for thread in server._methods.threads:
            exiting.unwind(thread)
